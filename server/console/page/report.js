// The case report: one HTML file that holds its pictures and its style, and runs and loads nothing.
// It is built as elements and then serialised, so whatever users wrote stays text.
import {conditionWords, filterOf} from './conditions.js';
import {count, el, people, terms} from './dom.js';
import {alignment, decoded} from './faces.js';
import {isSketch} from './modality.js';
import {faceOf, marked, review} from './review.js';
import {CHANCE_EXPLAINED, chanceNote, score} from './verdict.js';

// In pixels; enough for 250 dots an inch in print.
const PROBE_SIDE = 1000, FACE_SIDE = 400;
const POLICY = `default-src 'none'; img-src data:; style-src 'unsafe-inline'`;
const CAUTION = 'They show people who resemble the picture, and need other evidence before ' +
  'anyone acts on them. The person sought may be none of them, or not in the gallery at all.';

const utc = time => `${new Date(time).toISOString().slice(0, 19).replace('T', ' ')} UTC`;

function jpeg(width, height, draw) {
  const canvas = el('canvas', {width, height});
  const context = canvas.getContext('2d', {willReadFrequently: true});
  Object.assign(context, {fillStyle: 'white', imageSmoothingQuality: 'high'});
  context.fillRect(0, 0, width, height);
  draw(context);
  return canvas.toDataURL('image/jpeg', 0.85);
}

function wholePicture(image) {
  const scale = Math.min(1, PROBE_SIDE / Math.max(image.naturalWidth, image.naturalHeight));
  const size = [image.naturalWidth, image.naturalHeight].map(side => Math.ceil(scale * side));
  return jpeg(...size, context => context.drawImage(image, 0, 0, ...size));
}

function alignedPicture(image, eyes) {
  if (!eyes) return wholePicture(image);
  const {from, to, scale, angle} = alignment(eyes);
  return jpeg(FACE_SIDE, FACE_SIDE, context => {
    context.translate(FACE_SIDE * to[0], FACE_SIDE * to[1]);
    context.rotate(angle);
    context.scale(FACE_SIDE * scale, FACE_SIDE * scale);
    context.drawImage(image, -from[0], -from[1]);
  });
}

/** A data: URL, or null if there is no face or the browser cannot read it. */
async function drawn(face, draw) {
  const image = face && await decoded(face.blob).catch(() => null);
  return image && draw(image, face.eyes);
}

const figure = (src, caption) =>
  el('figure', src ? el('img', {src, alt: caption}) : el('div.absent', 'No picture'),
     el('figcaption', caption));

const section = (title, ...content) => el('section', el('h2', title), ...content);

function searchFacts(search) {
  const {conditions, probes, used} = search;
  const sentences = conditions.map(one => el('p', `${one.field} ${conditionWords(one)}`));
  const pictures = probes.map(name => el('p', name));
  if (used < probes.length) pictures.push(el('p', `Only ${used} of these could be used.`));
  const facts = [
    ['Time', utc(search.time)],
    ['Searched with', pictures],
    ['Taken for', search.modality],
    [search.galleries.length > 1 ? 'Galleries' : 'Gallery', search.galleries.join(', ')],
    ['Gallery size', people(search.people)],
    ['Filter', conditions.length ? [...sentences, el('code', filterOf(conditions))] : 'None'],
    ['Left out', `${people(search.leftOut)}, for lack of a field`],
    ['Compared', people(search.passed)],
    ['Model', el('code', search.model)],
    ['Version', `Crossface ${search.version}`],
    ['Request', el('code', search.request)],
  ];
  return el('dl.facts', terms(facts));
}

async function leadEntry({lead, note}, probe, origin) {
  const face = await drawn(await faceOf(lead), alignedPicture);
  const facts = [
    ['Rank', `${lead.rank}${origin}`],
    ['Chance', chanceNote(lead.chance) ?? 'Unknown'],
    ['Score', score(lead.score)],
    ['Gallery', lead.gallery],
  ];
  return el('article', probe?.cloneNode(true), figure(face, 'Lead'),
            el('div', el('h3', lead.subject), el('dl', terms(facts)),
               el('dl.record', terms(lead.details)), note && el('p.note', note)));
}

async function keptSection(probeName, probeFigure, origin) {
  const kept = marked('kept');
  const tally = `${count(kept.length, 'lead')} kept and ${marked('rejected').length} rejected. `;
  // A picture must not stand beside a lead that it had no part in finding.
  const beside = ({search}) => search.probes.includes(probeName) ? probeFigure : null;
  const entries = kept.map(mark => leadEntry(mark, beside(mark.lead), origin(mark.lead)));
  return section('Leads kept', el('p.hint', tally, CHANCE_EXPLAINED), await Promise.all(entries));
}

function otherNotesSection(origin) {
  const row = ({lead, decision, note}) =>
    el('tr', el('td', lead.subject), el('td', lead.rank, origin(lead)),
       el('td', decision ?? 'undecided'), el('td.note', note));
  const rows = [...marked('rejected'), ...marked(null)].filter(mark => mark.note).map(row);
  const head = ['Person', 'Rank', 'Decision', 'Note'].map(text => el('th', text));
  return rows.length > 0 &&
    section('Notes on other leads', el('table', el('thead', el('tr', head)), el('tbody', rows)));
}

async function probesSection(title, names, faces) {
  const figures = faces.map(async (face, index) => figure(await drawn(face, wholePicture),
                                                          `${index + 1}. ${names[index]}`));
  return section(title, el('div.probes', await Promise.all(figures)));
}

async function reportBody(title, names, faces) {
  const listed = [...review.marks.values()].filter(mark => mark.note || mark.decision === 'kept');
  const searches =
    [...new Set([review.search, ...listed.map(mark => mark.lead.search)])].filter(Boolean);
  const searchTitle = index => searches.length > 1 ? `Search ${index + 1}` : 'The search';
  const origin = lead =>
    searches.length > 1 ? ` in search ${searches.indexOf(lead.search) + 1}` : '';
  const [word, words] =
    isSketch(searches[0]?.modality) ? ['Sketch', 'Sketches'] : ['Picture', 'Pictures'];
  const several = faces.length > 1;
  const first = figure(await drawn(faces[0], alignedPicture), several ? `${word} 1` : word);
  const parts = [
    el('p.kind', `Crossface case report, made ${utc(Date.now())}`),
    el('h1', title),
    el('p.statement', el('strong', 'These are leads, not identifications. '), CAUTION),
    await probesSection(several ? words : word, names, faces),
    review.notes && section('Notes', el('p.note', review.notes)),
    await keptSection(names[0], first, origin),
    otherNotesSection(origin),
    ...searches.map((search, index) => section(searchTitle(index), searchFacts(search))),
  ];
  return el('body', parts);
}

/** Gives the report of the case in hand as a Blob. */
export async function writeReport(probes) {
  const reply = await fetch('console/report.css').catch(() => null);
  if (!reply?.ok) throw new Error('The daemon cannot be reached.');
  const title = review.title.trim() || 'Unnamed case';
  const body = await reportBody(title, probes.names(), await Promise.all(probes.faces()));
  const page = `<!doctype html>
<html lang="en">
<head>
<meta charset="utf-8">
<meta http-equiv="Content-Security-Policy" content="${POLICY}">
<meta name="viewport" content="width=device-width, initial-scale=1">
${el('title', title).outerHTML}
<style>${await reply.text()}</style>
</head>
${body.outerHTML}
</html>
`;
  return new Blob([page], {type: 'text/html'});
}
