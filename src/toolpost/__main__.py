from toolpost.cli import main

main()
