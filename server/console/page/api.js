// The daemon's public API. Paths are relative, so the console also works behind a proxy's prefix.

export class ApiError extends Error {
  constructor({code, message}, retrySeconds) {
    super(message);
    this.code = code;
    this.retrySeconds = retrySeconds;
  }
}

/** path`subjects/${name}` escapes the name. */
export const path = (parts, ...names) => String.raw(parts, ...names.map(encodeURIComponent));

const given = fields => Object.entries(fields).filter(([, value]) => (value ?? '') !== '');

// Metadata may hold 64-bit ids, which a JavaScript number would round.
const keepLongIntegers = (_, value, context) =>
  Number.isInteger(value) && !Number.isSafeInteger(value) && context ?
  JSON.rawJSON(context.source) :
  value;

function formData(fields) {
  const form = new FormData();
  for (const [name, value] of given(fields)) form.append(name, value);
  return form;
}

async function send(method, url, fields, signal) {
  const inQuery = ['GET', 'DELETE'].includes(method) || !given(fields).length;
  const request = new Request(inQuery ? `${url}?${new URLSearchParams(given(fields))}` : url, {
    method,
    signal,
    headers: {Authorization: `Bearer ${sessionStorage.key}`},
    body: inQuery ? null : formData(fields),
  });
  return fetch(request).catch(error => {
    throw signal?.aborted ? error : new ApiError({message: 'The daemon cannot be reached.'});
  });
}

/** Gives the JSON reply, or a Blob for any other. Empty fields are not sent. */
export async function call(method, url, fields = {}, signal = undefined) {
  const reply = await send(method, url, fields, signal);
  const isJson = reply.headers.get('Content-Type') === 'application/json';
  const body = isJson ? JSON.parse(await reply.text(), keepLongIntegers) : await reply.blob();
  if (reply.ok) return body;
  if (reply.status === 401) dispatchEvent(new Event('key-refused'));
  throw new ApiError(body.error ?? {message: `The server answered ${reply.status}.`},
                     Number(reply.headers.get('Retry-After')));
}

/** The same, but it waits and tries again while the daemon is busy or the key over its rate. */
export async function callPatiently(...request) {
  for (let attempt = 1;; attempt++) {
    try {
      return await call(...request);
    } catch (error) {
      if (!error.retrySeconds || attempt === 30) throw error;
      await new Promise(resolve => setTimeout(resolve, 1000 * error.retrySeconds));
    }
  }
}

/** Yields null once a stream of server-sent events is open, and then each event's data. */
export async function* listen(url, fields) {
  const reply = await send('GET', url, fields);
  if (reply.status === 401) dispatchEvent(new Event('key-refused'));
  if (!reply.ok) throw new ApiError({message: `The server answered ${reply.status}.`});
  yield null;
  const reader = reply.body.pipeThrough(new TextDecoderStream()).getReader();
  for (let rest = '', piece; !(piece = await reader.read()).done;) {
    const lines = (rest + piece.value).split('\n');
    rest = lines.pop();
    for (const line of lines) {
      if (line.startsWith('data:')) yield JSON.parse(line.slice('data:'.length));
    }
  }
}
