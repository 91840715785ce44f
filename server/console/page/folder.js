// Enrolling a folder: a preview of the names, then progress and the reason for each refusal.
import {callPatiently} from './api.js';
import {count, el, fill, find, message, onSubmit, table} from './dom.js';
import {loadGalleries, session, usualModality} from './session.js';

const AT_ONCE = 3, PREVIEWED = 8;
const PICTURE = /\.(jpe?g|jfif|png|webp|tiff?|bmp|gif|p[bgpn]m|hei[cf]|avif)$/i;

const isPicture = file => PICTURE.test(file.name) && !file.webkitRelativePath.includes('/.');

function describe(file, usual) {
  const path = file.webkitRelativePath, folders = path.split('/').slice(0, -1);
  const modalityOf = name =>
    session.model.modalities.find(known => known.toLowerCase() === name.toLowerCase());
  const person = folders.slice(1).findLast(name => !modalityOf(name));
  const modality = folders.map(modalityOf).findLast(Boolean) ?? usual;
  return {file, path, modality, subject: person ?? file.name.replace(PICTURE, '')};
}

/** The same picture of the same subject gets the same id. Hashing needs HTTPS or loopback. */
async function templateId({file, subject, modality}) {
  if (!crypto.subtle) return null;
  const content = await new Blob([subject, '\0', modality, '\0', file]).arrayBuffer();
  const hash = new Uint8Array(await crypto.subtle.digest('SHA-256', content), 0, 16);
  return Array.from(hash, byte => byte.toString(16).padStart(2, '0')).join('');
}

/** Gives the outcome, and a remark if a person should look at it. */
async function enrol(item, gallery) {
  const {file: image, subject, modality} = item;
  try {
    const fields = {image, subject, modality, gallery, id: await templateId(item)};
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
  let items = [];

  function preview() {
    items = [...files.files].filter(isPicture).map(file => describe(file, modality.value));
    items.sort((a, b) => a.path.localeCompare(b.path));
    const people = new Set(items.map(item => item.subject)).size;
    const others = files.files.length - items.length;
    const rows = items.slice(0, PREVIEWED).map(item => [item.path, item.subject, item.modality]);
    start.disabled = !items.length;
    progress.hidden = true;
    fill(notice,
         message('plain', `${count(items.length, 'picture')} of ${count(people, 'subject')}`,
                 others > 0 && `${count(others, 'other file')} will be left out.`));
    fill(list, rows.length > 0 && table(['File', 'Subject', 'Modality'], rows),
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
