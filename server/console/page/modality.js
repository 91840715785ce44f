// The choice of what kind a picture is.
import {el, tick} from './dom.js';
import {may, session} from './session.js';

let groups = 0;

/** A drawing gives leads, and never a verdict. A model's modalities may have any names. */
export const isSketch = modality => /sketch|composite|drawing/i.test(modality ?? '');

export class ModalityChoice {
  /** Adds itself to `parent`, unless the model leaves no choice. */
  constructor(parent, value, onchange, names = session.model.modalities) {
    const name = `modality-${++groups}`;
    this.element = el('fieldset.choice', {onchange}, el('legend', 'Kind of picture'),
                      names.map(value => tick('radio', value, {name, value})));
    this.value = value;
    if (names.length > 1) parent.append(this.element);
  }

  /** With `auto`, which leaves it to the daemon. A decide key may be held to its own modality. */
  static forProbe(parent, onchange) {
    const {modalities} = session.model, own = session.key.modality;
    const names = own && !may('search') ? [own] :
      modalities.length > 1             ? ['auto', ...modalities] :
                                          modalities;
    return new ModalityChoice(parent, own, onchange, names);
  }

  get value() {
    return [...this.element.elements].find(input => input.checked).value;
  }

  /** A name that is not offered chooses the first. */
  set value(name) {
    const inputs = [...this.element.elements];
    (inputs.find(input => input.value === name) ?? inputs[0]).checked = true;
  }
}
