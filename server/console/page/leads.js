// The page of faces. Only one tile takes the Tab key, and the arrow keys move among them.
import {openComparison} from './compare.js';
import {button, el, fill, find, message, plainKey, tick} from './dom.js';
import {detailList, tileFace} from './faces.js';
import {faceOf, marked, markOf, review, toggleDecision} from './review.js';
import {chanceNote, score} from './verdict.js';

const leadsOf = marks => marks.map(mark => mark.lead);

const VIEWS = {
  All: () => review.leads,
  Undecided: () => review.leads.filter(lead => !markOf(lead).decision),
  Kept: () => leadsOf(marked('kept')),
  Rejected: () => leadsOf(marked('rejected')),
};

export class LeadGrid {
  /** `probes` is what the leads are compared with. */
  constructor(root, probes) {
    Object.assign(this, {root, probes, view: 'All', leads: [], active: 0});
    this.list = find('.tiles', root);
    this.counts = Object.keys(VIEWS).map(name => this.addView(name));
    this.list.onkeydown = event => this.onKey(event);
    addEventListener('lead-marked', ({detail: lead}) => {
      const index = this.leads.indexOf(lead);
      if (index >= 0) this.showMark(this.list.children[index], lead);
      this.showCounts();
    });
  }

  addView(name) {
    const number = el('span');
    const onchange = () => {
      this.view = name;
      this.draw();
    };
    find('.views', this.root)
      .append(tick('radio', el('span', name, ' ', number),
                   {name: 'view', checked: name === this.view, onchange}));
    return number;
  }

  showCounts() {
    Object.values(VIEWS).forEach((leads, index) => fill(this.counts[index], leads().length));
  }

  /** `match` is the lead that the daemon accepted, if the search was one for a verdict. */
  show(match = null) {
    this.match = match;
    if (!review.marks.size) {
      this.view = 'All';
      find('.views input', this.root).checked = true;
    }
    this.draw();
  }

  // A decision leaves its tile in place until the next drawing, so that nothing moves under the
  // eye.
  draw() {
    this.leads = VIEWS[this.view]();
    this.root.hidden = !review.leads.length && !review.marks.size;
    const hadFocus = this.list.contains(document.activeElement);
    this.active = 0;
    fill(this.list, this.leads.map((lead, index) => this.tile(lead, index)),
         !this.leads.length && !this.root.hidden && el('li.none', message('empty', 'None')));
    this.showCounts();
    if (hadFocus) this.focus(0);
  }

  tile(lead, index) {
    const decide = (text, style, decision) =>
      button(text, () => toggleDecision(lead, decision), `quiet.${style}`);
    const isEarlier = lead.search !== review.search;
    const tile = el(
      lead === this.match ? 'li.tile.match' : 'li.tile', tileFace(() => faceOf(lead)),
      el('span.rank', isEarlier ? 'earlier search' : lead.rank),
      el('div.score', el('button.name', {onclick: () => this.compare(index)}, lead.subject),
         el('span', lead === this.match && 'Match ', score(lead.score))),
      lead.search.galleries.length > 1 && el('span.hint', `in ${lead.gallery}`),
      el(lead.chance !== null && lead.chance <= 0.1 ? 'span.chance.rare' : 'span.chance',
         chanceNote(lead.chance)),
      detailList(lead.details), el('p.note'),
      el('div.decision', decide('Keep', 'keep', 'kept'), decide('Reject', 'reject', 'rejected')));
    tile.addEventListener('focusin', () => this.activate(index));
    this.showMark(tile, lead);
    this.setTabStop(tile, index === this.active);
    return tile;
  }

  showMark(tile, lead) {
    const {decision, note} = markOf(lead);
    tile.dataset.decision = decision ?? '';
    find('.keep', tile).ariaPressed = String(decision === 'kept');
    find('.reject', tile).ariaPressed = String(decision === 'rejected');
    fill(find('.note', tile), note);
  }

  setTabStop(tile, isStop) {
    for (const control of tile.querySelectorAll('button')) control.tabIndex = isStop ? 0 : -1;
  }

  activate(index) {
    this.setTabStop(this.list.children[this.active], false);
    this.setTabStop(this.list.children[this.active = index], true);
  }

  focus(index) {
    if (!this.leads[index]) return;
    find('.name', this.list.children[index]).focus({preventScroll: true});
    this.list.children[index].scrollIntoView({block: 'nearest'});
  }

  async compare(index, toNote = false) {
    this.focus(await openComparison(this.leads, index, this.probes.faces(), toNote));
  }

  onKey(event) {
    const {active} = this, lead = this.leads[active];
    const columns = getComputedStyle(this.list).gridTemplateColumns.split(' ').length;
    const action = {
      arrowleft: () => this.focus(active - 1),
      arrowright: () => this.focus(active + 1),
      arrowup: () => this.focus(active - columns),
      arrowdown: () => this.focus(Math.min(active + columns, this.leads.length - 1)),
      home: () => this.focus(0),
      end: () => this.focus(this.leads.length - 1),
      k: () => toggleDecision(lead, 'kept'),
      r: () => toggleDecision(lead, 'rejected'),
      n: () => this.compare(active, true),
    }[plainKey(event)];
    if (!action) return;
    event.preventDefault();
    action();
  }
}
