// A review as a file: JSON of the form FILE below, with pictures in base64. The file may come from
// anyone. Only members of the form are read, each is checked, and nothing changes until all pass.
import {TESTS} from './conditions.js';
import {whole} from './dom.js';
import {fromBase64} from './faces.js';
import {LIMITS} from './review.js';

const FORMAT = 'crossface-review', VERSION = 1;
// JSON.parse takes tens of bytes for each value, however short its text.
const MOST_VALUES = 2e6;

function refuse(place, wanted) {
  throw new Error(`The review is damaged or over a limit: ${place} should be ${wanted}.`);
}

// A reader takes a value and its place in the file, and gives the value to use or throws.
const reader = (wanted, holds) => (value, place) => holds(value) ? value : refuse(place, wanted);
const text = most => reader(`text of up to ${whole(most)} characters`,
                            value => typeof value === 'string' && value.length <= most);
const between = (least, most) =>
  reader(`a number from ${whole(least)} to ${whole(most)}`,
         value => typeof value === 'number' && value >= least && value <= most);
const oneOf = (...choices) => reader(choices.join(' or '), value => choices.includes(value));
const orNull = read => (value, place) => (value ?? null) === null ? null : read(value, place);

const listOf = (most, read) => (value, place) => {
  if (!Array.isArray(value) || value.length > most) refuse(place, `a list of up to ${whole(most)}`);
  return value.map((item, index) => read(item, `${place}[${index}]`));
};

const record = members => (value, place) => {
  if (value?.constructor !== Object) refuse(place, 'an object');
  return Object.fromEntries(Object.entries(members).map(
    ([name, read]) => [name, read(value[name], place ? `${place}.${name}` : name)]));
};

function bytes(value, place) {
  try {
    return new Blob([fromBase64(text(Infinity)(value, place))]);
  } catch {
    return refuse(place, 'base64');
  }
}

// A name goes into a URL's path, where dots would climb and half a character cannot be escaped.
const name = reader('a name of up to 1,024 characters',
                    value => typeof value === 'string' && value.length <= 1024 &&
                      !/^\.{0,2}$|\p{Surrogate}/u.test(value));
const time = reader('a time', value => typeof value === 'string' && !isNaN(Date.parse(value)));
const eyes = reader('two eye points',
                    value => Array.isArray(value) && value.length === 4 &&
                      value.every(n => Number.isFinite(n) && Math.abs(n) < 1e6));
const pair = reader('a name and a value',
                    value => Array.isArray(value) && value.length === 2 &&
                      value.every(part => typeof part === 'string' && part.length <= 1 << 17));
const scalar = reader('text, a number, true or false',
                      value => Number.isFinite(value) || typeof value === 'boolean' ||
                        (typeof value === 'string' && value.length <= 1 << 16));
const amount = between(0, 1e12), flag = oneOf(true, false);

const FACE = record({blob: bytes, eyes});
const PICTURE =
  record({name: text(1024), blob: bytes, eyes: orNull(eyes), moved: flag, preview: orNull(FACE)});
const CONDITION = record({
  field: text(1 << 16),
  test: oneOf(...Object.keys(TESTS)),
  values: listOf(1024, scalar),
  from: orNull(scalar),
  to: orNull(scalar),
  keepMissing: flag,
});
const SEARCH = record({
  time,
  request: text(100),
  model: text(200),
  version: text(100),
  modality: name,
  probes: listOf(LIMITS.pictures, text(2000)),
  used: amount,  // how many of the probes counted
  galleries: listOf(10000, name),
  conditions: listOf(256, CONDITION),
  people: amount,
  passed: amount,  // the filter
  leftOut: amount,
});
const LEAD = record({
  search: amount,  // its place in `searches`
  rank: between(1, 10000),
  gallery: name,
  subject: name,
  template: name,
  score: between(-2, 2),
  chance: orNull(between(0, 1)),
  details: listOf(1024, pair),
  face: orNull(FACE),
});
const FILE = record({
  title: text(LIMITS.title),
  notes: text(LIMITS.note),
  probes: record({
    modality: name,
    template: orNull(record({gallery: name, id: name, subject: name, modality: name})),
    pictures: listOf(LIMITS.pictures, PICTURE),
  }),
  galleries: listOf(10000, name),
  conditions: listOf(256, CONDITION),
  searches: listOf(LIMITS.marks + 1, SEARCH),
  search: orNull(amount),
  leads: listOf(LIMITS.leads, LEAD),
  marks: listOf(
    LIMITS.marks,
    record({lead: LEAD, decision: orNull(oneOf('kept', 'rejected')), note: text(LIMITS.note)})),
});

function parse(json) {
  const separators = /[,[{]/g;
  for (let values = 0; separators.test(json); values++) {
    if (values > MOST_VALUES) throw new Error(`It holds over ${whole(MOST_VALUES)} values.`);
  }
  try {
    return JSON.parse(json);
  } catch {
    if (!json.slice(0, 100).includes(FORMAT)) return null;
    throw new Error('The review is damaged or cut short.');
  }
}

/**
 * Gives a file's review in the form that writeReview() takes, or throws an Error with the cause.
 */
export async function readReview(file) {
  if (file.size > LIMITS.megabytes * 1e6) {
    throw new Error(`It is larger than the limit of ${LIMITS.megabytes} MB.`);
  }
  const content = parse(await file.text());
  if (content?.format !== FORMAT) {
    throw new Error('It is not a Crossface review. Choose a .json file that “Save review” made.');
  }
  if (content.version !== VERSION) throw new Error('It needs another version of Crossface.');
  const {searches, ...saved} = FILE(content, '');
  const search = index => searches[index] ?? refuse('search', 'one of the searches');
  for (const lead of [...saved.leads, ...saved.marks.map(mark => mark.lead)]) {
    lead.search = search(lead.search);
  }
  return {...saved, search: orNull(search)(saved.search)};
}

const toBase64 = blob => new Promise((resolve, reject) => {
  const file = new FileReader();
  file.onload = () => resolve(file.result.slice(file.result.lastIndexOf(',') + 1));
  file.onerror = () => reject(file.error);
  file.readAsDataURL(blob);
});

async function encodeBlobs(value) {
  if (value instanceof Blob) return toBase64(value);
  if (Array.isArray(value)) return Promise.all(value.map(encodeBlobs));
  if (value?.constructor !== Object) return value;
  const values = await encodeBlobs(Object.values(value));
  return Object.fromEntries(Object.keys(value).map((name, index) => [name, values[index]]));
}

/** Gives the file as a Blob. Of the gallery's faces it holds only those of the leads kept. */
export async function writeReview(
  {title, notes, probes, galleries, conditions, search, leads, marks}) {
  const searches = [...new Set([search, ...marks.map(mark => mark.lead.search)])].filter(Boolean);
  const flat = (lead, kept) =>
    ({...lead, search: searches.indexOf(lead.search), face: kept ? lead.face : null});
  const content = await encodeBlobs({
    format: FORMAT,
    version: VERSION,
    ...{title, notes, probes, galleries, conditions, searches},
    search: search && 0,
    leads: leads.map(lead => flat(lead, false)),
    marks: marks.map(mark => ({...mark, lead: flat(mark.lead, mark.decision === 'kept')})),
  });
  const file = new Blob([JSON.stringify(content)], {type: 'application/json'});
  await readReview(file);  // the analyst must learn now of a file that would not open
  return file;
}
