// A filter as a form, with a row for each field that the galleries' metadata has.
import {callPatiently} from './api.js';
import {comparesValues, conditionWords, TESTS} from './conditions.js';
import {button, el, failure, fill, tick, whole} from './dom.js';

const OFFERED = 8;  // values that get a checkbox; the others are suggested while typing
const DATE = /^\d{4}-\d\d-\d\d$/;
let suggestionLists = 0;

/** The fields of several galleries as those of one. */
function mergeFields(lists) {
  const merged = new Map();
  for (const {name, type, subjects, min, max, distinct, values} of lists.flatMap(list =>
                                                                                   list.fields)) {
    const field = merged.get(name) ?? {name, type, subjects: 0, min, max, values: []};
    field.subjects += subjects;
    if (min !== null) field.min = Math.min(field.min ?? min, min);
    if (max !== null) field.max = Math.max(field.max ?? max, max);
    field.values = [...new Set([...field.values, ...values.map(({value}) => value)])];
    field.hasMore ||= distinct > Math.min(values.length, OFFERED) || field.values.length > OFFERED;
    merged.set(name, field);
  }
  return [...merged.values()];
}

/** Stands for a field that a condition names and these galleries lack. */
const absentField = ({field: name, values, from, to}) =>
  ({name, type: typeof (values[0] ?? from ?? to), subjects: 0, values: [], hasMore: true});

/** The values to tick, and a box in which to type any other. */
class ValueChoice {
  constructor(field, chosen) {
    this.field = field;
    this.boxes = new Map();
    this.ticks = el('div.ticks');
    const isNumber = field.type === 'number', id = `suggestions-${++suggestionLists}`;
    const common = isNumber && field.hasMore ? [] : field.values.slice(0, OFFERED);
    for (const value of common) this.box(value);
    for (const value of chosen) this.box(value).checked = true;
    const other = el('input', {
      ...isNumber && {type: 'number', step: 'any'},
      placeholder: 'Type a value, then Enter',
      ariaLabel: `Another value of ${field.name}`,
      autocomplete: 'off',
      hidden: !field.hasMore,
      onchange: () => this.addTyped(other),
    });
    other.setAttribute('list', id);
    this.element = el('div.stack', this.ticks, other,
                      el('datalist', {id}, field.values.map(value => el('option', {value}))));
  }

  box(value) {
    if (!this.boxes.has(value)) {
      const label = tick('checkbox', String(value));
      this.ticks.append(label);
      this.boxes.set(value, label.firstChild);
    }
    return this.boxes.get(value);
  }

  // The filter tells letter cases apart, and the analyst should not have to.
  addTyped(input) {
    const text = input.value.trim(), {type, values} = this.field;
    const known = values.filter(value => String(value).toLowerCase() === text.toLowerCase());
    const typed = type === 'number' ? Number(text) : text;
    if (text)
      for (const value of known.length ? known : [typed]) this.box(value).checked = true;
    input.value = '';
  }

  get values() {
    return [...this.boxes.keys()].filter(value => this.boxes.get(value).checked);
  }
}

/** Two bounds, of which either may be empty. */
class RangeChoice {
  constructor({name, min, max}, type, {from, to}) {
    const bound = (word, value, placeholder) =>
      el('input', {type, step: 'any', ariaLabel: `${name} ${word}`, value, placeholder});
    this.inputs = [bound('from', from ?? '', min ?? ''), bound('to', to ?? '', max ?? '')];
    this.element = el('div.range', this.inputs[0], 'and', this.inputs[1]);
  }

  get bounds() {
    const [a, b] = this.inputs.map(({type, value}) => value === '' ? null :
                                     type === 'number'             ? Number(value) :
                                                                     value);
    return a !== null && b !== null && a > b ? {from: b, to: a} : {from: a, to: b};
  }
}

function rangeType({type, values}) {
  if (type === 'number') return 'number';
  return values.length && values.every(value => DATE.test(value)) ? 'date' : null;
}

class FieldRow {
  /** `total` is the number of people in the galleries. */
  constructor(field, total, condition, onchange) {
    const {name} = this.field = field;
    const type =
      condition.test === 'range' && typeof (condition.from ?? condition.to) === 'string' ? 'date' :
      condition.test === 'range' ? 'number' :
                                   rangeType(field);
    const tests = Object.entries(TESTS).filter(([test]) => type || test !== 'range');
    this.test = el('select', {ariaLabel: `Test of ${name}`},
                   tests.map(([value, {label}]) => el('option', {value}, label)));
    this.test.value = condition.test ?? (type ? 'range' : 'is');
    this.choice = new ValueChoice(field, condition.values ?? []);
    this.range = new RangeChoice(field, type ?? 'number', condition);
    this.keep =
      tick('checkbox', `Keep people whose ${name} is unknown (${whole(total - field.subjects)})`,
           {checked: condition.keepMissing});
    this.summary = el('span');
    this.clear = button('Clear', () => {
      for (const box of this.choice.boxes.values()) box.checked = false;
      for (const input of this.range.inputs) input.value = '';
      if (!comparesValues(this.test.value)) this.test.value = 'is';
      this.test.focus();
      this.element.onchange();
    });
    this.element = el('details.field', el('summary', el('bdi', name), ' ', this.summary),
                      el('div.stack', el('div.heading', this.test, this.clear), this.choice.element,
                         this.range.element, el('div.ticks', this.keep)));
    this.element.onchange = () => {
      this.draw();
      onchange();
    };
    this.draw();
  }

  /** Null until the row says something. */
  get condition() {
    const test = this.test.value, keepMissing = this.keep.firstChild.checked;
    const values = this.choice.element.hidden ? [] : this.choice.values;
    const {from = null, to = null} = test === 'range' ? this.range.bounds : {};
    if (comparesValues(test) && !values.length && from === null && to === null) return null;
    return {field: this.field.name, test, values, from, to, keepMissing};
  }

  draw() {
    const test = this.test.value;
    this.keep.hidden = !comparesValues(test);
    this.range.element.hidden = test !== 'range';
    this.choice.element.hidden = this.keep.hidden || test === 'range';
    const {condition} = this;
    this.clear.hidden = !condition;
    this.summary.className = condition ? 'set' : 'count';
    fill(this.summary, condition ? conditionWords(condition) : 'any');
  }
}

export class Description {
  /** `keepMissing` is how each row starts: true suits a witness, and false a door. */
  constructor(root, keepMissing, onchange) {
    Object.assign(this, {root, keepMissing, onchange, rows: [], fields: [], total: 0});
  }

  get conditions() {
    return this.rows.map(row => row.condition).filter(Boolean);
  }

  /** Each condition gets a row, whatever the galleries hold, so that none applies unseen. */
  set conditions(conditions) {
    const byName = new Map(conditions.map(condition => [condition.field, condition]));
    const known = new Set(this.fields.map(field => field.name));
    const absent = [...byName.values()].filter(({field}) => !known.has(field)).map(absentField);
    const open = new Set(this.rows.filter(row => row.element.open).map(row => row.field.name));
    const blank = {keepMissing: this.keepMissing};
    this.rows = [...absent, ...this.fields].map(
      field => new FieldRow(field, this.total, byName.get(field.name) ?? blank, this.onchange));
    for (const row of this.rows) row.element.open = open.has(row.field.name);
    fill(this.root, this.rows.map(row => row.element), this.remark);
  }

  /** Offers the fields of these galleries, and keeps the conditions. */
  async load(galleries) {
    const asked = this.asked =
      Promise.all(galleries.map(gallery => callPatiently('GET', 'fields', {gallery})));
    if (!this.rows.length) fill(this.root, el('p.hint', 'Reading the fields…'));
    let problem;
    const lists = await asked.catch(error => (problem = error, []));
    if (asked !== this.asked) return;
    this.fields = mergeFields(lists);
    this.total = lists.reduce((sum, list) => sum + list.subjects, 0);
    this.remark = problem ? failure('The fields could not be read', problem) :
      lists.some(list => list.fields_left_out) ?
                            el('p.hint', 'Only the commonest fields are shown.') :
                            !this.fields.length &&
        el('p.hint', 'Nobody here has metadata, such as an age, to filter by.');
    this.conditions = this.conditions;
  }
}
