// A condition on one metadata field: {field, test, values, from, to, keepMissing}. Here it becomes
// the API's filter, and a sentence.

const orList = new Intl.ListFormat('en', {type: 'disjunction'});

function rangeWords({from, to}) {
  if (from === null) return `is at most ${to}`;
  return to === null ? `is at least ${from}` : `is from ${from} to ${to}`;
}

export const TESTS = {
  is: {
    label: 'is',
    operators: ({values}) => ({in : values}),
    words: ({values}) => `is ${orList.format(values.map(String))}`,
  },
  not: {
    label: 'is not',
    operators: ({values}) => ({ne: values}),
    words: ({values}) => `is not ${orList.format(values.map(String))}`,
  },
  range: {
    label: 'is between',
    operators: ({from, to}) => ({gte: from ?? undefined, lte: to ?? undefined}),
    words: rangeWords,
  },
  recorded: {label: 'is recorded', operators: () => ({exists: true}), words: () => 'is recorded'},
  missing: {
    label: 'is not recorded',
    operators: () => ({exists: false}),
    words: () => 'is not recorded',
  },
};

export const comparesValues = test => ['is', 'not', 'range'].includes(test);

const keepsMissing = ({test, keepMissing}) => keepMissing && comparesValues(test);

/** JSON text, or '' for no conditions. */
export function filterOf(conditions) {
  const member = condition => [condition.field, {
    ...TESTS[condition.test].operators(condition),
    ...keepsMissing(condition) && {or_missing: true},
  }];
  return conditions.length ? JSON.stringify(Object.fromEntries(conditions.map(member))) : '';
}

/** What follows the field's name, such as "is from 20 to 35, or unknown". */
export const conditionWords = condition =>
  TESTS[condition.test].words(condition) + (keepsMissing(condition) ? ', or unknown' : '');
