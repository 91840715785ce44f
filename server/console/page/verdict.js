// How a decision is shown, on both the Search and the Verify page.
import {el, failure, message} from './dom.js';

export const score = value => value.toFixed(3);

/** A bar from 0 to 1, with a mark at the threshold. */
export function scoreBar(value, threshold) {
  const along = fraction => `${100 * Math.max(fraction, 0)}%`;
  const bar = el('span.level'), mark = threshold !== null && el('span.mark');
  bar.style.width = along(value);
  if (mark) mark.style.left = along(threshold);
  return el('span.bar', {ariaHidden: 'true'}, bar, mark);
}

/** `false_match_chance` in words. */
export function chanceNote({false_match_chance: chance}) {
  if (typeof chance !== 'number') return null;
  if (chance > 0.5) return 'Usual for a stranger';
  if (chance < 1e-6) return 'Under 1 stranger in a million';
  return `1 stranger in ${Number((1 / chance).toPrecision(2)).toLocaleString('en')}`;
}

function thresholdNote({threshold, false_match_rate: rate, extrapolated}) {
  if (typeof threshold !== 'number') return null;
  const odds = Math.round(1 / rate).toLocaleString('en');
  return `Threshold ${score(threshold)}: about 1 stranger in ${odds} would pass it` +
    (extrapolated ? ', by extrapolation.' : '.');
}

/** The banner for a reply; `matchTitle` and `detail` are the page's own words. */
export function verdict(reply, matchTitle, detail) {
  const [tone, title] = reply.match ? ['good', matchTitle] :
    reply.reason                    ? ['warning', 'No decision'] :
                                      ['negative', 'No match'];
  const reason = reply.reason && `${reply.reason[0].toUpperCase()}${reply.reason.slice(1)}.`;
  return message(`${tone}.verdict`, title, detail, reason, thresholdNote(reply));
}

/** The message for a failed request that held these PictureFields. */
export function refusal(title, error, ...pictures) {
  if (!pictures.filter(picture => picture.offerEyes(error)).length) return failure(title, error);
  const cause = error.code !== 'no_face' && error.message;
  return message('warning', 'No face was found', cause,
                 'If there is one, drag the two points onto its eyes.');
}
