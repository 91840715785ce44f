// Enrolling a folder: a preview of the names, then progress and the reason for each refusal.
// The daemon gives the names and the ids, by the rules of `crossface import`.
import {callPatiently} from './api.js';
import {count, el, fill, find, message, newestOnly, onSubmit, table} from './dom.js';
import {loadGalleries, session, usualModality} from './session.js';

const AT_ONCE = 3, PREVIEWED = 8;

// A line break would split the list. The daemon refuses its stand-in wherever it would a line
// break.
const innerPath = file => file.webkitRelativePath.replace(/^[^/]*\//, '').replace(/[\r\n]/g, '\v');

/** Gives the folder's pictures, each with its `file`, `path`, `subject` and `modality`. */
async function label(files, modality, signal) {
  const byPath = new Map(Array.from(files, file => [innerPath(file), file]));
  const file = new Blob([Array.from(byPath.keys(), path => `./${path}\n`).join('')]);
  const {pictures} = await callPatiently('POST', 'layout', {file, modality}, signal);
  return pictures.map(picture => ({...picture, file: byPath.get(picture.path)}));
}

/** Gives the outcome, and a remark if a person should look at it. */
async function enrol({file: image, subject, modality}, gallery) {
  try {
    const fields = {image, subject, modality, gallery, derive_id: true};
    const {repeated, duplicate_of: other} = await callPatiently('POST', 'enroll', fields);
    if (repeated) return ['already there'];
    return ['enrolled', other && `The face also matches ${other.subject}.`];
  } catch (error) {
    return ['refused', error.message.replace(/^image: /, '')];
  }
}

export function folderForm(form) {
  const {files, modality, start, stop} = form.elements;
  const notice = find('.notice', form), list = find('.list', form);
  const progress = find('progress', form);
  const nextSignal = newestOnly();
  let items = [];

  async function preview() {
    const signal = nextSignal();
    start.disabled = progress.hidden = true;
    fill(list);
    fill(notice, message('busy', 'Reading the names…'));
    try {
      items = await label(files.files, modality.value, signal);
      showNames();
    } catch (error) {
      if (!signal.aborted)
        fill(
          notice,
          message('bad', 'This folder cannot be enrolled', error.message.replace(/^file: /, '')));
    }
  }

  function showNames() {
    const people = new Set(items.map(item => item.subject)).size;
    const others = files.files.length - items.length;
    const rows = items.slice(0, PREVIEWED).map(item => [item.path, item.subject, item.modality]);
    start.disabled = false;
    fill(notice,
         message('plain', `${count(items.length, 'picture')} of ${count(people, 'subject')}`,
                 others > 0 && `${count(others, 'other file')} will be left out.`));
    fill(list, table(['File', 'Subject', 'Modality'], rows),
         items.length > PREVIEWED && el('p.hint', `and ${items.length - PREVIEWED} more`));
  }

  function setRunning(running) {
    files.disabled = modality.disabled = start.disabled = running;
    stop.hidden = !running;
    onbeforeunload = running ? event => event.preventDefault() : null;
  }

  async function enrolAll() {
    const waiting = items.toReversed(), {gallery} = session;
    const totals = {'enrolled': 0, 'already there': 0, 'refused': 0};
    const tally = () => Object.entries(totals).map(([name, n]) => `${n} ${name}`).join(', ');
    const remarks = table(['File', 'Outcome', 'Reason'], []);
    let done = 0;
    const work = async () => {
      for (let item; (item = waiting.pop());) {
        const [outcome, remark] = await enrol(item, gallery);
        totals[outcome]++;
        progress.value = ++done;
        fill(notice, message('busy', `${done} of ${items.length}`, tally()));
        if (!remark) continue;
        find('tbody', remarks).append(el('tr', [item.path, outcome, remark].map(t => el('td', t))));
        if (!remarks.isConnected) fill(list, remarks);
      }
    };
    stop.onclick = () => waiting.length = 0;
    Object.assign(progress, {hidden: false, max: items.length, value: 0});
    fill(list);
    setRunning(true);
    await Promise.all(Array.from({length: AT_ONCE}, work));
    setRunning(false);
    await loadGalleries().catch(() => {});  // the tally below says what happened
    const title = done < items.length ? `Stopped after ${done} of ${items.length}` : 'Finished';
    return message(totals.refused || done < items.length ? 'warning' : 'good', title, tally());
  }

  if (session.model.bands.length) {
    return fill(form, el('h2', 'A folder'),
                el('p.hint', 'This model takes several bands; use crossface import for folders.'));
  }
  fill(modality, session.model.modalities.map(name => el('option', name)));
  modality.value = usualModality();
  files.onchange = preview;
  modality.onchange = () => files.files.length && preview();
  onSubmit(form, notice, 'The folder was not enrolled', enrolAll);
}
