// Signing in, and moving between the pages.
import {confirmed, failure, fill, find, message, onSubmit} from './dom.js';
import {duplicatesPage} from './duplicates.js';
import {enrolPage} from './enrol.js';
import {eventsPage} from './events.js';
import {review} from './review.js';
import {searchPage} from './search.js';
import {chooseGallery, may, openSession, session} from './session.js';
import {statusPage} from './status.js';
import {subjectsPage} from './subjects.js';
import {verifyPage} from './verify.js';

// Each sets its section up, and gives the function to call whenever the section is shown.
const PAGES = {
  search: searchPage,
  verify: verifyPage,
  enrol: enrolPage,
  subjects: subjectsPage,
  duplicates: duplicatesPage,
  events: eventsPage,
  status: statusPage,
};
const refreshers = {};
const signInForm = find('#sign-in');

function showPage(event) {
  const links = [...document.querySelectorAll('nav a')];
  const current = links.find(link => link.hash === location.hash) ?? links[0];
  for (const link of links) {
    link.ariaCurrent = link === current ? 'page' : null;
    find(`${link.hash}-page`).hidden = link !== current;
  }
  document.title = `${current.textContent} · Crossface`;
  const name = current.hash.slice(1);
  refreshers[name] ??= PAGES[name](find(`#${name}-page`));
  refreshers[name](event?.detail);
}

// Loading the page again drops every face and name that it holds.
function signOut() {
  review.unsaved = false;
  sessionStorage.clear();
  location.reload();
}

// A key that expires must not take an hour's review with it.
function signOutUnlessUnsaved() {
  if (!review.unsaved) return signOut();
  fill(find('#warnings'),
       message('bad', 'Your key no longer works', 'Save your review, then sign out and in again.'));
}

function searchWithTemplate(event) {
  history.pushState(null, '', '#search');
  showPage(event);
}

async function enter() {
  await openSession();
  for (const part of document.querySelectorAll('[data-scope]')) {
    part.hidden = !may(part.dataset.scope);
    if (part.hidden && part.matches('nav a')) part.remove();
  }
  const {warnings} = session.model;
  fill(find('#warnings'),
       warnings.length > 0 && message('warning', 'The model is limited', ...warnings));
  signInForm.reset();
  signInForm.hidden = true;
  find('#console').hidden = false;
  addEventListener('key-refused', signOutUnlessUnsaved);
  addEventListener('search-with-template', searchWithTemplate);
  addEventListener('hashchange', showPage);
  addEventListener('gallery-changed', showPage);
  showPage();
}

function askForKey(error) {
  signInForm.hidden = false;
  fill(find('.notice', signInForm), error && failure('Please sign in again', error));
  signInForm.elements.key.focus();
}

onSubmit(signInForm, find('.notice', signInForm), 'Could not sign in', async () => {
  const key = signInForm.elements.key.value.trim();
  if (!/^[!-~]+$/.test(key)) throw new Error('A key has only ASCII characters, and no spaces.');
  sessionStorage.setItem('key', key);
  await enter();
});
find('#sign-out').onclick = async () => {
  if (!review.unsaved ||
      await confirmed('Your review is not saved. Sign out anyway?', 'Sign out')) {
    signOut();
  }
};
addEventListener('key-refused', () => sessionStorage.removeItem('key'));
addEventListener('beforeunload', event => review.unsaved && event.preventDefault());
find('#gallery').onchange = event => chooseGallery(event.target.value);
// A picture that is dropped beside its target must not replace the page.
for (const type of ['dragover', 'drop']) addEventListener(type, event => event.preventDefault());

if (sessionStorage.getItem('key')) {
  enter().catch(askForKey);
} else {
  askForKey();
}
