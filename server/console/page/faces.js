// Faces on the page: the crops that the daemon keeps, and the probe cut out to match them.
import {callPatiently, path} from './api.js';
import {el, fill, terms} from './dom.js';
import {session} from './session.js';

// Where the eyes stand in a tile, as fractions of its side.
const EYE_DISTANCE = 0.25, EYE_HEIGHT = 0.46;
const CANVAS_SIDE = 320;

async function showCrop(holder, gallery, findId) {
  const crop = await callPatiently('GET', path`templates/${await findId()}/crop`, {gallery});
  const image = el('img', {src: URL.createObjectURL(crop), alt: ''});
  image.onload = image.onerror = () => URL.revokeObjectURL(image.src);
  fill(holder, image);
}

function storedFace(findId) {
  const holder = el('div.face');
  showCrop(holder, session.gallery, findId).catch(error => {
    fill(holder, el('span.hint', error.code === 'not_found' ? 'No picture kept' : error.message));
  });
  return holder;
}

export const templateFace = id => storedFace(() => id);

export const subjectFace = subject => storedFace(async () => {
  const page =
    await callPatiently('GET', 'templates', {gallery: session.gallery, subject, limit: 1});
  return page.templates[0].id;
});

/** The face in a PictureField, upright. */
export function probeFace({image, eyes}) {
  if (!image || !eyes) return el('div.face', el('span.hint', 'No preview'));
  const canvas = el('canvas', {width: CANVAS_SIDE, height: CANVAS_SIDE});
  const context = canvas.getContext('2d'), [x1, y1, x2, y2] = eyes;
  const scale = EYE_DISTANCE * CANVAS_SIDE / Math.hypot(x2 - x1, y2 - y1);
  context.imageSmoothingQuality = 'high';
  context.translate(CANVAS_SIDE / 2, EYE_HEIGHT * CANVAS_SIDE);
  context.rotate(-Math.atan2(y2 - y1, x2 - x1));
  context.scale(scale, scale);
  context.drawImage(image, -(x1 + x2) / 2, -(y1 + y2) / 2);
  return el('div.face', canvas);
}

/** The first few members, as text. */
export function metadataList(metadata) {
  const members = Object.entries(metadata), most = 4;
  const shown = members.slice(0, most).map(
    ([name, value]) => [name, typeof value === 'string' ? value : JSON.stringify(value)]);
  return members.length > 0 &&
    el('dl.metadata', terms(shown),
       members.length > most && el('div.hint', `and ${members.length - most} more`));
}
