/* IDA* for pancakes, with Helmert's gap heuristic kept up to date flip by flip.
   Run: pancake_gap SIZE...  with the sizes 0 to n - 1, top first. It prints the fewest flips. */
#include <stdio.h>
#include <stdlib.h>

static int n, stack[257];

static int gap(int a, int b) { return abs(a - b) > 1; }

static void flip(int count) {
  for (int i = 0, j = count - 1; i < j; i++, j--) {
    int kept = stack[i];
    stack[i] = stack[j];
    stack[j] = kept;
  }
}

static int solvable(int flips_left, int gaps, int last) {
  if (!gaps) return 1;
  for (int count = 2; count <= n; count++) {
    if (count == last) continue;
    int after = gaps - gap(stack[count - 1], stack[count]) + gap(stack[0], stack[count]);
    if (after >= flips_left) continue;
    flip(count);
    int found = solvable(flips_left - 1, after, count);
    flip(count);
    if (found) return 1;
  }
  return 0;
}

int main(int argc, char **argv) {
  n = argc - 1;
  if (n > 256) return 2;
  for (int i = 0; i < n; i++) stack[i] = atoi(argv[i + 1]);
  stack[n] = n; /* the plate */
  int gaps = 0;
  for (int i = 0; i < n; i++) gaps += gap(stack[i], stack[i + 1]);
  int flips = gaps;
  while (!solvable(flips, gaps, 0)) flips++;
  printf("%d\n", flips);
}
