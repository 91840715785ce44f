// The case in hand. It lives in this tab and in the files that the analyst saves, and nowhere else.
//
// A lead is one person as one search ranked them. A mark is what the analyst made of a person:
// {lead, decision, note}. Marks outlast searches, and each keeps the latest lead of its person, so
// that a report can always say which search gave a rank.
import {storedFace} from './faces.js';

export const LIMITS = {
  megabytes: 200,
  pictures: 32,
  leads: 200,
  marks: 5000,
  title: 200,
  note: 20000,
};

export const review = {
  title: '',
  notes: '',
  search: null,  // what was asked and when; review_file.js lists the members
  leads: [],
  marks: new Map(),
  unsaved: false,
};

const personOf = lead => JSON.stringify([lead.gallery, lead.subject]);

export const markOf = lead => review.marks.get(personOf(lead)) ?? {lead, decision: null, note: ''};

/** The marks with this decision: those of the present search first, and by rank. */
export function marked(decision) {
  const isEarlier = mark => mark.lead.search !== review.search;
  return [...review.marks.values()]
    .filter(mark => mark.decision === decision)
    .sort((a, b) => isEarlier(a) - isEarlier(b) || a.lead.rank - b.lead.rank);
}

export async function faceOf(lead) {
  return lead.face ??= await storedFace(lead.gallery, lead.template);
}

/** Changes a person's `decision` (kept, rejected or null) or `note`. */
export function setMark(shown, change) {
  // A search may have ended while the comparison was open.
  const lead = review.leads.find(other => personOf(other) === personOf(shown)) ?? shown;
  const mark = {...markOf(lead), ...change};
  review.marks.set(personOf(lead), mark);
  if (!mark.decision && !mark.note) review.marks.delete(personOf(lead));
  // Now, so that the review can be saved even if the daemon is gone by then.
  if (mark.decision === 'kept') faceOf(lead).catch(() => {});
  review.unsaved = true;
  dispatchEvent(new CustomEvent('lead-marked', {detail: lead}));
}

/** A decision that is made twice is taken back. */
export const toggleDecision = (lead, decision) =>
  setMark(lead, {decision: markOf(lead).decision === decision ? null : decision});

export function setResults(search, leads) {
  Object.assign(review, {search, leads});
  for (const lead of leads) {
    const mark = markOf(lead);
    if (mark.lead.template === lead.template) lead.face ??= mark.lead.face;
    mark.lead = lead;
  }
  review.unsaved ||= review.marks.size > 0;
}

export function startReview({title = '', notes = '', search = null, leads = [], marks = []} = {}) {
  review.marks = new Map(marks.map(mark => [personOf(mark.lead), mark]));
  setResults(search, leads);
  Object.assign(review, {title, notes, unsaved: false});
}
