// Finds the sentence for a move that is refused. refusals.py describes the data, which has the puzzle's own reasons.
// Where there is none, the sentence says what was refused, and then how moves are made.
const sentence = text => /[.?!]$/.test(text) ? text : `${text}.`;
const notAllowed = reason => `Not allowed: ${sentence(reason)}`;

const refusals = {
  table: null,

  // The illegal attempts in the present state, each with its reason.
  here() {
    const { refused, cases, masks } = this.table ?? {};
    let found = inPairs(refused?.[game.here] ?? []);
    if (cases) {
      const isIllegal = attempt => !game.options.some(option => option.label === this.table.attempts[attempt][0]);
      const reasonsOf = attempt => isIllegal(attempt) ? game.world.keysThatApply(cases[attempt], game.here, masks) : [];
      found = cases.flatMap((_, attempt) => reasonsOf(attempt).map(reason => [attempt, reason]));
    }
    return found.map(([attempt, reason]) => {
      const [label, changes, crew] = this.table.attempts[attempt];
      return { label, changes, crew, reason: this.table.reasons[reason] };
    });
  },

  // The reasons of these attempts, or else `fallback` and the main rule.
  explain(attempts, fallback) {
    const reasons = unique(attempts.map(attempt => attempt.reason)).slice(0, 2);
    if (reasons.length) return notAllowed(reasons.join("; "));
    return `${notAllowed(fallback)} ${data.mainRule ?? ""}`.trim();
  },

  ofLabel(label) {
    return this.explain(this.here().filter(attempt => attempt.label === label), `\u201c${label}\u201d is not a legal move here`);
  },
};
