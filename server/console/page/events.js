// The guard's view: each decision as it is made, newest first, in all the key's galleries.
import {listen} from './api.js';
import {el, fill, find, message, table, time} from './dom.js';

const KEPT = 200, RETRY_MILLISECONDS = 2000;
const OUTCOMES = {
  match: 'Match',
  no_match: 'No match',
  not_live: 'Not shown to be live'
};

const TESTS = {
  texture: 'texture of the face',
  turn: 'turn of the head'
};
const HEADINGS = ['Time', 'Key', 'Gallery', 'Decision', 'Subject', 'Liveness'];

// Of an event or an audit entry. Only a match is known to have passed its test.
export function livenessOf({outcome, liveness_test}) {
  if (!(outcome in OUTCOMES)) return null;
  if (!liveness_test) return 'Not tested';
  return `${{match: 'Live', not_live: 'Failed'}[outcome] ?? 'Tested'}: ${TESTS[liveness_test]}`;
}

const row = event => [time(event.time), event.key, event.gallery, OUTCOMES[event.outcome],
                      event.match && el('strong', event.match), livenessOf(event)];

export function eventsPage(page) {
  const notice = find('.notice', page), list = find('.list', page);
  const position = {};
  let events = [], frame;

  const show = () =>
    fill(list,
         events.length ? table(HEADINGS, events.map(row)) :
                         el('p.hint', 'No decision has been made since this page was opened.'));

  async function follow() {
    for await (const event of listen('events', position)) {
      fill(notice);
      if (event) events = [event, ...events.slice(0, KEPT - 1)];
      cancelAnimationFrame(frame);
      frame = requestAnimationFrame(show);
    }
  }

  async function keepFollowing() {
    const cause = await follow().then(() => null, error => error.message);
    fill(notice, message('warning', 'Not connected; trying again', cause));
    setTimeout(keepFollowing, RETRY_MILLISECONDS);
  }

  keepFollowing();
  return show;
}
