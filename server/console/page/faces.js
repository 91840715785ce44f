// Faces on the page. A face is {blob, eyes}: a picture, and x1, y1, x2, y2 in its pixels or null.
import {callPatiently, exchangePatiently, path} from './api.js';
import {el, fill, percent, terms} from './dom.js';
import {session} from './session.js';

// Where the eyes stand in an aligned face, as fractions of its side.
const EYE_DISTANCE = 0.25, EYE_HEIGHT = 0.46;
// Fewer than a browser's six connections, so that a search never waits behind a page of faces.
const AT_ONCE = 4;
const REMEMBERED = 1000;

const remembered = new Map();
const waiting = new Map(), inSight = new Set();  // of tiles' holders
let loading = 0;
addEventListener('gallery-changed', () => remembered.clear());

async function fetchFace(gallery, id) {
  if (session.galleries.some(({name, keep_crops}) => name === gallery && !keep_crops)) return null;
  try {
    const {content, headers} =
      await exchangePatiently('GET', path`templates/${id}/crop`, {gallery});
    return {blob: content, eyes: headers.get('X-Eyes').split(',').map(Number)};
  } catch (error) {
    if (error.code === 'not_found') return null;
    throw error;
  }
}

/** The face that the daemon keeps with a template, or null. */
export function storedFace(gallery, id) {
  const key = JSON.stringify([gallery, id]);
  if (!remembered.has(key)) {
    if (remembered.size === REMEMBERED) remembered.delete(remembered.keys().next().value);
    remembered.set(key, fetchFace(gallery, id));
    remembered.get(key).catch(() => remembered.delete(key));
  }
  return remembered.get(key);
}

export const fromBase64 = text => {
  const characters = atob(text), bytes = new Uint8Array(characters.length);
  for (let i = 0; i < bytes.length; i++) bytes[i] = characters.charCodeAt(i);
  return bytes;
};

/** An <img> of the picture, once it has loaded. */
export function decoded(blob) {
  const image = el('img', {src: URL.createObjectURL(blob), alt: ''});
  return new Promise((resolve, reject) => {
           image.onload = () => resolve(image);
           image.onerror = () => reject(new Error('The picture cannot be shown'));
         })
    .finally(() => URL.revokeObjectURL(image.src));
}

/** The similarity that takes a face's eyes to their places in a square whose side is 1. */
export function alignment([x1, y1, x2, y2]) {
  return {
    from: [(x1 + x2) / 2, (y1 + y2) / 2],
    to: [0.5, EYE_HEIGHT],
    scale: EYE_DISTANCE / Math.hypot(x2 - x1, y2 - y1),
    angle: -Math.atan2(y2 - y1, x2 - x1),
  };
}

function align(image, eyes) {
  const {from: [x, y], to, scale, angle} = alignment(eyes);
  const {naturalWidth: width, naturalHeight: height} = image;
  Object.assign(image.style, {
    left: percent(to[0] - scale * x),
    top: percent(to[1] - scale * y),
    width: percent(scale * width),
    height: percent(scale * height),
    transformOrigin: `${percent(x / width)} ${percent(y / height)}`,
    rotate: `${angle}rad`,
  });
}

async function show(holder, promised, aligned) {
  try {
    const face = await promised;
    if (!face) return fill(holder, el('span.hint', 'No picture'));
    const image = await decoded(face.blob);
    if (aligned && face.eyes) align(image, face.eyes);
    fill(holder, image);
  } catch (error) {
    fill(holder, el('span.hint', error.message));
  }
}

/** Any two of these have their eyes in the same places. `face` may be a promise. */
export function alignedFace(face) {
  const holder = el('div.face');
  show(holder, face, true);
  return holder;
}

const watcher = new IntersectionObserver(entries => {
  for (const {target, isIntersecting} of entries) {
    if (isIntersecting && waiting.has(target))
      inSight.add(target);
    else
      inSight.delete(target);
  }
});

// Tiles in sight go first, and those that have left the page cost no request. The rest follow, so
// that the page can be printed.
async function loadWaiting() {
  if (loading === AT_ONCE) return;
  loading++;
  while (waiting.size) {
    const [holder] = inSight.size ? inSight : waiting.keys(), load = waiting.get(holder);
    for (const set of [waiting, inSight]) set.delete(holder);
    watcher.unobserve(holder);
    if (holder.isConnected) await show(holder, load(), false);
  }
  loading--;
}

/** The face that `load` gives, in its turn. Put it on the page before the next await. */
export function tileFace(load) {
  const holder = el('div.face');
  waiting.set(holder, load);
  watcher.observe(holder);
  queueMicrotask(loadWaiting);
  return holder;
}

export const templateFace = (gallery, id) => tileFace(() => storedFace(gallery, id));

export function subjectFace(subject) {
  const {gallery} = session;
  return tileFace(async () => {
    const {templates: [first]} =
      await callPatiently('GET', 'templates', {gallery, subject, limit: 1});
    return first?.has_crop ? storedFace(gallery, first.id) : null;
  });
}

/** Metadata as pairs of a name and its value's text. */
export const details = metadata => Object.entries(metadata).map(
  ([name, value]) => [name, typeof value === 'string' ? value : JSON.stringify(value)]);

export const detailList = (pairs, most = 4) => pairs.length > 0 &&
  el('dl.metadata', terms(pairs.slice(0, most)),
     pairs.length > most && el('div.hint', `and ${pairs.length - most} more`));
