// Building the page. Strings always become text nodes: nothing here parses markup.

export const find = (selector, within = document) => within.querySelector(selector);

const present = children => children.flat().filter(child => child || child === 0);

/** el('button.quiet', {onclick}, 'Text'). Children that are null, false or '' are left out. */
export function el(selector, ...children) {
  const [tag, ...classes] = selector.split('.');
  const element = document.createElement(tag);
  if (classes.length) element.className = classes.join(' ');
  if (children[0]?.constructor === Object) Object.assign(element, children.shift());
  element.append(...present(children));
  return element;
}

export function fill(element, ...children) {
  element.replaceChildren(...present(children));
}

export const button = (text, onclick, style = 'quiet') =>
  el(`button.${style}`, {type: 'button', onclick}, text);

/** `tone` is good, bad, warning, busy or empty. */
export const message = (tone, title, ...details) =>
  el(`div.message.${tone}`, el('strong', title), present(details).map(line => el('p', line)));

export const failure = (title, error) => message('bad', title, error.message);

/** Columns whose heading starts with # hold numbers. */
export function table(headings, rows) {
  const cell = (tag, content, column) =>
    el(headings[column].startsWith('#') ? `${tag}.number` : tag, content);
  const head = headings.map((text, column) => cell('th', text.replace('#', ''), column));
  const body = rows.map(row => el('tr', row.map((content, column) => cell('td', content, column))));
  return el('div.scroll', {tabIndex: 0},
            el('table', el('thead', el('tr', head)), el('tbody', body)));
}

export const terms = pairs =>
  pairs.map(([name, value]) => el('div', el('dt', name), el('dd', value)));

export const whole = number => number.toLocaleString('en');

export const count = (number, noun, plural = `${noun}s`) =>
  `${whole(number)} ${number === 1 ? noun : plural}`;

export const people = number => count(number, 'person', 'people');

export const percent = fraction => `${100 * fraction}%`;

/** A checkbox or radio button inside its label. */
export const tick = (type, text, properties) =>
  el('label', el('input', {type, ...properties}), text);

/** Hands a Blob to the browser as a file. */
export function download(name, content) {
  const href = URL.createObjectURL(content);
  el('a', {href, download: name}).click();
  setTimeout(() => URL.revokeObjectURL(href), 60000);
}

/** An input that is not shown, and gives `take` the files that are chosen. */
export function fileInput(take, properties = {}) {
  const onchange = ({target}) => {
    if (target.files.length) take(...target.files);
    target.value = '';
  };
  return el('input', {type: 'file', hidden: true, onchange, ...properties});
}

/** A key's name in lower case, or null if the browser's own shortcuts may want it. */
export const plainKey = event =>
  event.ctrlKey || event.metaKey || event.altKey ? null : event.key.toLowerCase();

export const time = text =>
  new Date(text).toLocaleString(undefined, {dateStyle: 'medium', timeStyle: 'medium'});

/** Runs `action` when the form is submitted, one at a time, and shows its message in `notice`. */
export function onSubmit(form, notice, failureTitle, action) {
  form.onsubmit = async event => {
    event.preventDefault();
    if (form.ariaBusy) return;
    form.ariaBusy = 'true';
    fill(notice, await action().catch(error => failure(failureTitle, error)));
    form.ariaBusy = null;
  };
}

/** Gives a function that cancels its last signal and returns a new one, so late replies lose. */
export function newestOnly() {
  let controller;
  return () => {
    controller?.abort();
    controller = new AbortController();
    return controller.signal;
  };
}

export function confirmed(question, verb) {
  const dialog = find('#confirm');
  fill(find('#question'), question);
  fill(find('[value=yes]', dialog), verb);
  dialog.returnValue = '';
  dialog.onclick = ({target}) => target.value && dialog.close(target.value);
  dialog.showModal();
  return new Promise(resolve => dialog.onclose = () => resolve(dialog.returnValue === 'yes'));
}
