// How a decision is shown, and a chance put into words.
import {el, failure, message, whole} from './dom.js';

export const score = value => value.toFixed(3);

/** A bar from 0 to 1, with a mark at the threshold. */
export function scoreBar(value, threshold) {
  const along = fraction => `${100 * Math.max(fraction, 0)}%`;
  const bar = el('span.level'), mark = threshold !== null && el('span.mark');
  bar.style.width = along(value);
  if (mark) mark.style.left = along(threshold);
  return el('span.bar', {ariaHidden: 'true'}, bar, mark);
}

/** `false_match_chance` in words: how often a stranger's search or comparison gives as much. */
export function chanceNote(chance, trial = 'search') {
  if (typeof chance !== 'number') return null;
  if (chance > 0.5) return 'Could well be chance';
  if (chance < 1e-6) return `By chance in under 1 ${trial} in a million`;
  return `By chance in 1 ${trial} in ${whole(Math.round((1 / chance).toPrecision(2)))}`;
}

export const CHANCE_EXPLAINED = 'A lead\'s chance is how often a search for someone outside the ' +
  'gallery finds a face this alike. “Could well be chance” means in most searches; the right ' +
  'person is often among those.';

function thresholdNote({threshold, false_match_rate: rate, extrapolated}) {
  if (typeof threshold !== 'number') return null;
  const odds = whole(Math.round(1 / rate));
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
  if (error.code === 'missing_parameter' && error.message.startsWith('modality')) {
    return message('empty', 'What kind of picture is it?',
                   'This model cannot tell. Choose under the picture.');
  }
  if (!pictures.filter(picture => picture.offerEyes(error)).length) return failure(title, error);
  const cause = error.code !== 'no_face' && error.message;
  return message('warning', 'No face was found', cause,
                 'If there is one, drag the two points onto its eyes.');
}
