// What every page shares: the key, the model and the chosen gallery.
import {call} from './api.js';
import {el, fill, find} from './dom.js';

const SCOPES = ['decide', 'monitor', 'search', 'enroll', 'admin'];

export const session = {
  key: null,
  model: null,
  galleries: [],
  gallery: sessionStorage.getItem('gallery'),
  revision: 0,  // grows whenever what a page shows of the gallery may be out of date
};

export function may(scope) {
  const held = session.key.scope;
  return SCOPES.indexOf(held) >= SCOPES.indexOf(scope) &&
    !(held === 'monitor' && scope === 'decide');
}

export function chooseGallery(name) {
  session.gallery = find('#gallery').value = name;
  sessionStorage.setItem('gallery', name);
  session.revision++;
  dispatchEvent(new Event('gallery-changed'));
}

/** Call it after any change to a gallery. */
export async function loadGalleries() {
  if (may('search')) session.galleries = (await call('GET', 'galleries')).galleries;
  const known = session.galleries.map(gallery => gallery.name);
  const names = session.key.galleries ?? (known.length ? known : ['default']);
  const inUse = session.galleries.filter(gallery => gallery.templates).map(({name}) => name);
  const choices = [session.gallery, inUse.find(name => name === 'default'), ...inUse, ...names];
  fill(find('#gallery'), names.map(name => el('option', {value: name}, name)));
  chooseGallery(choices.find(name => names.includes(name)));
}

export async function openSession() {
  session.key = await call('GET', 'whoami');
  session.model = await call('GET', 'model');
  await loadGalleries();
}

/** What an enrolled or reference picture is taken to be. */
export function usualModality() {
  const {modalities} = session.model;
  return modalities.find(name => name === 'photo') ?? modalities[0];
}
