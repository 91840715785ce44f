// The case's name and notes, and its buttons: new, open, save and report.
import {confirmed, download, failure, fileInput, fill, find, message} from './dom.js';
import {writeReport} from './report.js';
import {faceOf, LIMITS, marked, review, startReview} from './review.js';
import {readReview, writeReview} from './review_file.js';

const fileStem = () =>
  review.title.replace(/[^\p{L}\p{N}]+/gu, '-').slice(0, 50).replace(/^-|-$/g, '') || 'case';

const mayDiscard = () =>
  !review.unsaved || confirmed('The review in hand is not saved. Discard it?', 'Discard');

/** `query` is the Search page's: `probes`, `state`, and `restore`, which with nothing clears it. */
export function caseForm(form, query) {
  const {reference, notes, fresh, open, save, report} = form.elements;
  const notice = find('.notice', form);

  const reporting = (failureTitle, action) => async (...values) => {
    fill(notice);
    fill(notice, await action(...values).catch(error => failure(failureTitle, error)));
  };

  async function start(saved) {
    if (!await mayDiscard()) return;
    startReview(saved);
    reference.value = review.title;
    notes.value = review.notes;
    await query.restore(saved);
  }

  async function saveReview() {
    await Promise.allSettled(marked('kept').map(mark => faceOf(mark.lead)));
    const file =
      await writeReview({...review, ...query.state(), marks: [...review.marks.values()]});
    download(`${fileStem()}-review.json`, file);
    review.unsaved = false;
  }

  async function makeReport() {
    if (query.probes.isEmpty || !(review.search || review.marks.size)) {
      return message('warning', 'There is nothing to report yet', 'Search with a sketch first.');
    }
    download(`${fileStem()}-report.html`, await writeReport(query.probes));
    return !marked('kept').length &&
      message('warning', 'The report shows no leads', 'It shows only those that you keep.');
  }

  const input =
    fileInput(reporting('The file was not opened', async file => start(await readReview(file))),
              {accept: '.json,application/json'});
  form.append(input);
  reference.maxLength = LIMITS.title;
  notes.maxLength = LIMITS.note;
  reference.oninput = notes.oninput = () =>
    Object.assign(review, {title: reference.value, notes: notes.value, unsaved: true});
  open.onclick = () => input.click();
  fresh.onclick = reporting('That did not work', () => start());
  save.onclick = reporting('The review was not saved', saveReview);
  report.onclick = reporting('The report was not made', makeReport);
  form.onsubmit = event => event.preventDefault();
}
