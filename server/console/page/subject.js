// The dialog that shows, edits and deletes one subject.
import {call, path} from './api.js';
import {button, confirmed, count, el, failure, fill, find, message, onSubmit} from './dom.js';
import {templateFace} from './faces.js';
import {loadGalleries, may, session} from './session.js';

const MOST_TEMPLATES = 48;
const dialog = find('#subject'), form = find('form', dialog), notice = find('.notice', dialog);
const {name, metadata, erase, close} = form.elements;
let shown, gallery;

const metadataText = subject => JSON.stringify(subject.metadata, null, 2);
const request = (method, url, fields) => call(method, url, {gallery, ...fields});
const readSubject = subject => request('GET', path`subjects/${subject}`);

async function eraseIfConfirmed(question, url, afterwards) {
  if (!await confirmed(`${question} This cannot be undone.`, 'Delete')) return;
  try {
    await request('DELETE', url);
    await afterwards();
    await loadGalleries();
  } catch (error) {
    fill(notice, failure('That did not work', error));
  }
}

function templateTile({id, modality, created}) {
  const remove = () => eraseIfConfirmed('Delete this template?', path`templates/${id}`,
                                        async () => show(await readSubject(shown.subject)));
  const search = () => {
    for (const open of document.querySelectorAll('dialog[open]')) open.close();
    const detail = {gallery, id, subject: shown.subject, modality};
    dispatchEvent(new CustomEvent('search-with-template', {detail}));
  };
  return el('li.tile', templateFace(gallery, id),
            el('span.hint', `${modality}, ${new Date(created).toLocaleDateString()}`),
            button('Find similar', search),
            may('enroll') && shown.template_count > 1 && button('Delete', remove));
}

function show(subject) {
  shown = subject;
  const unlisted = subject.template_count - MOST_TEMPLATES;
  fill(find('h2', dialog), subject.subject);
  fill(find('.tiles', dialog), subject.templates.slice(0, MOST_TEMPLATES).map(templateTile),
       unlisted > 0 && el('li.hint', `and ${unlisted} more`));
  name.value = subject.subject;
  metadata.value = metadataText(subject);
}

export async function openSubject(subject, itsGallery = session.gallery) {
  gallery = itsGallery;
  const found = await readSubject(subject).catch(error => error);
  const failed = found instanceof Error;
  show(failed ? {subject, metadata: {}, templates: [], template_count: 0} : found);
  fill(notice, failed && failure('The subject could not be read', found));
  name.readOnly = metadata.readOnly = failed || !may('enroll');
  dialog.showModal();
}

// Only what was changed is sent, so that a new name cannot undo another's edit of the metadata.
onSubmit(form, notice, 'Not saved', async () => {
  const changes = {
    ...name.value !== shown.subject && {new_name: name.value.trim()},
    ...metadata.value !== metadataText(shown) &&
      {metadata: metadata.value.trim() || '{}', replace: true},
  };
  if (!Object.keys(changes).length) return message('plain', 'Nothing was changed');
  show(await request('PATCH', path`subjects/${shown.subject}`, changes));
  await loadGalleries();
  return message('good', 'Saved');
});

erase.onclick = () =>
  eraseIfConfirmed(`Delete ${shown.subject} and ${count(shown.template_count, 'template')} ` +
                     `from the gallery ${gallery}?`,
                   path`subjects/${shown.subject}`, () => dialog.close());
close.onclick = () => dialog.close();
