// What the Search page says above the faces.
import {count, el, message, people, time, whole} from './dom.js';
import {isSketch} from './modality.js';
import {review} from './review.js';
import {session} from './session.js';
import {CHANCE_EXPLAINED, score, verdict} from './verdict.js';

export function invitation(galleries) {
  const chosen = session.galleries.filter(({name}) => galleries.includes(name));
  return chosen.length && !chosen.some(gallery => gallery.templates) ?
    message('empty', 'This gallery is empty', 'Enrol some pictures, or choose another gallery.') :
    message('empty', 'Start with a sketch or a picture',
            'The people most like it will appear here.');
}

/** The banner for a photo or a near-infrared frame, or for a key that is told no candidates. */
export function decision(reply) {
  if (isSketch(reply.modality)) {
    return message(
      'plain.verdict', reply.match ? `Lead: ${reply.match}` : 'No lead stands out',
      'A sketch gives leads, not identifications. A key with the scope search shows them all.');
  }
  const advice = reply.match ?
    'This is a lead for a person to review.' :
    'The faces below are only the nearest. If this is a drawing, choose its kind under it.';
  const detail = reply.candidates &&
    `Taken for ${reply.modality}. The best of ${people(reply.subjects_searched)} scores ` +
      `${score(reply.candidates[0].score)}. ${advice}`;
  return verdict(reply, `Match: ${reply.match}`, detail);
}

/** The banner for leads with no verdict: those of a sketch, a stored face or a saved review. */
export function leadsHeading({people: size, passed, conditions}, leads) {
  if (!leads.length) {
    return message('warning', 'There was nobody to compare with',
                   conditions.length && size ? 'Nobody fits the description. Loosen it.' :
                                               'The gallery holds no one else.');
  }
  const among = conditions.length ?
    `the ${whole(passed)} of ${people(size)} who fit the description` :
    people(size);
  return message('plain.verdict', `${count(leads.length, 'lead')} to review`,
                 `The most alike among ${among}. They are leads, not identifications.`,
                 el('span.hint', CHANCE_EXPLAINED));
}

export const reopened = (search, again) =>
  message('plain', `Saved results of ${time(search.time)}`,
          el('span', 'The gallery may have changed since. ', again));

/** Whatever may hide the right person, or mislead a report. */
export function cautions({leftOut, probes, used}) {
  const foreign = [...review.marks.values()].filter(
    ({lead}) => !lead.search.probes.some(name => probes.includes(name)));
  return [
    leftOut > 0 &&
      message(
        'warning', `${people(leftOut)} left out for lack of a field`,
        'The person you seek may be among them. Tick “Keep people” in the description to bring them back.'),
    used < probes.length &&
      message('warning', `Only ${used} of the ${probes.length} pictures could be used`,
              'Check that each has its eye points, and choose the kind of picture.'),
    foreign.length > 0 &&
      message('warning', `You marked ${people(foreign.length)} for another picture`,
              'The marks are kept. If this is another suspect, start a new case.'),
  ];
}
