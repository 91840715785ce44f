// The Enrol page, and its form for one picture.
import {call} from './api.js';
import {fill, find, message, newestOnly, onSubmit} from './dom.js';
import {folderForm} from './folder.js';
import {ModalityChoice} from './modality.js';
import {PictureField} from './picture.js';
import {loadGalleries, session, usualModality} from './session.js';
import {refusal, score} from './verdict.js';

function receipt({subject, gallery, duplicate_of: other}) {
  return message(other ? 'warning' : 'good', `Enrolled ${subject}`, `In the gallery ${gallery}.`,
                 other && `This face also matches ${other.subject} (${score(other.score)}).`);
}

function explainChoice(error) {
  if (error.code !== 'several_faces') throw error;
  throw new Error('The picture has several faces. Move the eye points onto the one that you mean.');
}

function pictureForm(form) {
  const notice = find('.notice', form), {subject, metadata} = form.elements;
  const picture = new PictureField(find('.picture', form), 'image', preview);
  const modality = new ModalityChoice(picture.root, usualModality(), preview);
  const fields = () => ({...picture.fields(), modality: modality.value});
  const nextSignal = newestOnly();

  // Shows the face before anything is stored, so that its eye points can be corrected.
  async function preview() {
    const signal = nextSignal();
    fill(notice);
    if (!picture.file) return;
    try {
      picture.showFace((await call('POST', 'embed', fields(), signal)).face);
    } catch (error) {
      if (!signal.aborted) fill(notice, refusal('This picture cannot be used', error, picture));
    }
  }

  onSubmit(form, notice, 'Not enrolled', async () => {
    if (!picture.file) throw new Error('Choose a picture first.');
    nextSignal();
    const reply = await call('POST', 'enroll', {
                    ...fields(),
                    gallery: session.gallery,
                    subject: subject.value.trim(),
                    metadata: metadata.value.trim(),
                  }).catch(explainChoice);
    picture.clear();
    subject.value = metadata.value = '';
    await loadGalleries().catch(() => {});  // the enrolment stands, and must be reported so
    return receipt(reply);
  });
}

export function enrolPage(page) {
  pictureForm(find('form.one', page));
  folderForm(find('form.folder', page));
  return () => {};
}
