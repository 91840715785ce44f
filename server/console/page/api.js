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

/** A form if there are files, which an array repeats. Otherwise JSON, where arrays keep commas. */
function body(fields) {
  if (!Object.values(fields).flat().some(value => value instanceof Blob)) {
    const json = JSON.stringify(Object.fromEntries(given(fields)));
    return new Blob([json], {type: 'application/json'});
  }
  const form = new FormData();
  for (const [name, value] of given(fields)) {
    const isFiles = value[0] instanceof Blob;
    for (const part of isFiles ? value : [value]) form.append(name, part);
  }
  return form;
}

async function send(method, url, fields, signal) {
  const inQuery = ['GET', 'DELETE'].includes(method) || !given(fields).length;
  const request = new Request(inQuery ? `${url}?${new URLSearchParams(given(fields))}` : url, {
    method,
    signal,
    headers: {Authorization: `Bearer ${sessionStorage.getItem('key')}`},
    body: inQuery ? null : body(fields),
  });
  const reply = await fetch(request).catch(error => {
    throw signal?.aborted ? error : new ApiError({message: 'The daemon cannot be reached.'});
  });
  if (reply.status === 401) dispatchEvent(new Event('key-refused'));
  return reply;
}

/** Gives the reply's headers, and its content: JSON, or else a Blob. Empty fields are not sent. */
export async function exchange(method, url, fields = {}, signal = undefined) {
  const reply = await send(method, url, fields, signal), {headers} = reply;
  const isJson = headers.get('Content-Type') === 'application/json';
  const content = isJson ? JSON.parse(await reply.text(), keepLongIntegers) : await reply.blob();
  if (reply.ok) return {content, headers};
  throw new ApiError(content.error ?? {message: `The server answered ${reply.status}.`},
                     Number(headers.get('Retry-After')));
}

export const call = async (...request) => (await exchange(...request)).content;

export const pause = milliseconds => new Promise(resolve => setTimeout(resolve, milliseconds));

/**
 * As `exchange`, but it waits and tries again while the daemon is busy or the key over its rate.
 */
export async function exchangePatiently(...request) {
  for (let attempt = 1;; attempt++) {
    try {
      return await exchange(...request);
    } catch (error) {
      if (!error.retrySeconds || attempt === 30) throw error;
      await pause(1000 * error.retrySeconds);
    }
  }
}

export const callPatiently = async (...request) => (await exchangePatiently(...request)).content;

/**
 * Yields null once a stream of server-sent events is open, and then each event's data. It keeps
 * `position.after` at the id from which another stream would go on.
 */
export async function* listen(url, position) {
  const reply = await send('GET', url, position);
  if (!reply.ok) {
    const {error} = await reply.json().catch(() => ({}));
    throw new ApiError(error ?? {message: `The server answered ${reply.status}.`});
  }
  yield null;
  const reader = reply.body.pipeThrough(new TextDecoderStream()).getReader();
  for (let rest = '', piece; !(piece = await reader.read()).done;) {
    const events = (rest + piece.value).split('\n\n');
    rest = events.pop();
    for (const line of events.flatMap(event => event.split('\n'))) {
      if (line.startsWith('id:')) position.after = line.slice('id:'.length).trim();
      if (line.startsWith('data:')) yield JSON.parse(line.slice('data:'.length));
    }
  }
}
