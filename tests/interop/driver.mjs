// The official TypeScript client, driven by lines of JSON. `drivers.py` has the commands.
import { createInterface } from 'node:readline';
import { Client, LOG_LEVEL_META_KEY, StreamableHTTPClientTransport } from '@modelcontextprotocol/client';
import { StdioClientTransport } from '@modelcontextprotocol/client/stdio';

const { server, mode } = JSON.parse(process.argv[2]);
const capabilities = { elicitation: { form: {}, url: {} }, sampling: {}, roots: {} };
const client = new Client({ name: 'interop', version: '1.0.0' }, { capabilities, versionNegotiation: { mode } });
const events = [];
let replies = [];
let _meta;

for (const method of ['elicitation/create', 'sampling/createMessage', 'roots/list']) {
  client.setRequestHandler(method, ({ params }) => {
    events.push([method, params ?? {}]);
    return replies.shift();
  });
}
client.fallbackNotificationHandler = async ({ method, params }) => events.push([method, params ?? {}]);

const commands = {
  revision: () => client.getNegotiatedProtocolVersion(),
  tools: async () => (await client.listTools()).tools,
  complete: async (params) => (await client.complete(params)).completion,
  async call({ name, arguments: args, replies: given, cancel }) {
    replies = given;
    const controller = new AbortController();
    const onprogress = (params) => {
      events.push(['notifications/progress', params]);
      if (cancel) controller.abort();
    };
    try {
      return await client.callTool({ name, arguments: args, _meta }, { onprogress, signal: controller.signal });
    } catch (error) {
      if (!controller.signal.aborted) throw error;
    }
  },
  async level({ level }) {
    if (mode === 'legacy') await client.setLoggingLevel(level);
    else _meta = { [LOG_LEVEL_META_KEY]: level };
  },
  async listen({ uri }) {
    const lists = { toolsListChanged: true, promptsListChanged: true, resourcesListChanged: true };
    if (mode === 'legacy') await client.subscribeResource({ uri });
    else await client.listen({ ...lists, resourceSubscriptions: [uri] });
  },
};

await client.connect(
  Array.isArray(server)
    ? new StdioClientTransport({ command: server[0], args: server.slice(1), env: process.env })
    : new StreamableHTTPClientTransport(new URL(server)),
);
for await (const line of createInterface({ input: process.stdin })) {
  const [command, params] = JSON.parse(line);
  try {
    const value = (await commands[command](params)) ?? null;
    console.log(JSON.stringify({ value, events: events.splice(0) }));
  } catch (error) {
    console.log(JSON.stringify({ error: error.stack }));
  }
}
await client.close();
