// Checkboxes for any number of galleries.
import {el, fill, tick, whole} from './dom.js';
import {session} from './session.js';

export const tickedGalleries =
  fieldset => [...fieldset.elements].filter(box => box.checked).map(box => box.value);

/** Offers the galleries that the key may use, and ticks those among `names`. */
export function offerGalleries(fieldset, legend, names) {
  const box = ({name, subjects}) =>
    tick('checkbox', el('span', el('bdi', name), ' ', el('span.count', `(${whole(subjects)})`)),
         {value: name, checked: names.includes(name)});
  fill(fieldset, el('legend', legend), session.galleries.map(box));
}

/** Those of `names` that exist; the default gallery does not until someone is enrolled. */
export const existing = names =>
  names.filter(name => session.galleries.some(gallery => gallery.name === name));
