// Drives the official TypeScript client. Reads {server, mode, calls} on stdin, where server is a URL or a
// command, and prints {revision, tools, results}. The client checks each result against its output schema.
import { json } from 'node:stream/consumers';
import { Client, StreamableHTTPClientTransport } from '@modelcontextprotocol/client';
import { StdioClientTransport } from '@modelcontextprotocol/client/stdio';

const { server, mode, calls } = await json(process.stdin);
const client = new Client({ name: 'interop', version: '1.0.0' }, { versionNegotiation: { mode } });
await client.connect(
  Array.isArray(server)
    ? new StdioClientTransport({ command: server[0], args: server.slice(1) })
    : new StreamableHTTPClientTransport(new URL(server)),
);
try {
  const { tools } = await client.listTools();
  const results = {};
  for (const [label, [name, args]] of Object.entries(calls)) {
    results[label] = await client.callTool({ name, arguments: args });
  }
  console.log(JSON.stringify({ revision: client.getNegotiatedProtocolVersion(), tools, results }));
} finally {
  await client.close();
}
