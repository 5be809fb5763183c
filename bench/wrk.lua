-- Sends numbered calls of `add` and checks each reply against its own id.
-- Arguments: the call's template, its placeholder, the first number, the addend.

local template, placeholder, number, addend
local answered = {}
wrong, example = 0, "" -- global, for done() to read

function init(args)
  template, placeholder, number, addend = args[1], args[2], tonumber(args[3]), tonumber(args[4])
end

function request()
  number = number + 1
  return wrk.format("POST", nil, nil, (template:gsub(placeholder, string.format("%d", number))))
end

local function right(body)
  local id = tonumber(body:match('"id":(%d+)'))
  if not id or answered[id] then return false end
  answered[id] = true
  return tonumber(body:match('"text":"(%d+)"')) == id + addend
    and tonumber(body:match('"structuredContent":{"result":(%d+)}')) == id + addend
end

function response(status, headers, body)
  if status ~= 200 or not right(body) then
    wrong, example = wrong + 1, status .. " " .. body
  end
end

local thread -- wrk is run with one

function setup(created)
  thread = created
end

function done(summary)
  local errors = summary.errors
  local faults = thread:get("wrong") + errors.connect + errors.read + errors.write + errors.timeout
  print(string.format("RESULT %d %d %d %s", summary.requests, summary.duration, faults, thread:get("example")))
end
