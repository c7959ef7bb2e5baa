/* Optimal 15-puzzles by Korf and Felner's method: IDA*, additive 6-6-3 tables, reflection and incremental indices.
   Reads boards of 16 numbers. The goal is 0 1 2 ... 15, with 0 the blank. Prints JSON. */
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>

enum { GROUPS = 3, CELLS = 16, ALL_CELLS = 0xffff, MOST_QUEUED = 20000000 };
static const int TILES[GROUPS][6] = {{1, 2, 3}, {4, 5, 8, 9, 12, 13}, {6, 7, 10, 11, 14, 15}};
static const int SIZES[GROUPS] = {3, 6, 6};

static uint8_t *tables[GROUPS]; /* indexed by 4 bits for each tile's cell */
static int group_of[CELLS], shift_of[CELLS], reflected[CELLS];
static int neighbours[CELLS][5]; /* each list ends with -1 */
static int board[CELLS], indices[2][GROUPS]; /* of the board, and of its reflection */
static long nodes;

/* The free cells that a region is joined to. */
static inline unsigned flood(unsigned region, unsigned free_cells) {
    for (;;) {
        unsigned wider = region | region << 4 | region >> 4 | (region & 0x7777) << 1 | (region & 0xeeee) >> 1;
        if ((wider &= free_cells) == region) return region;
        region = wider;
    }
}

/* Breadth-first search over the group's cells and the blank's region. A queued word is an index and a blank cell. */
static void build(int group) {
    int size = SIZES[group];
    size_t entries = 1 << 4 * size;
    uint8_t *table = tables[group] = memset(malloc(entries), 255, entries);
    uint16_t *seen = calloc(entries, sizeof *seen);
    unsigned *queue = malloc(MOST_QUEUED * sizeof *queue), index = 0, taken = 0;
    long head = 0, tail = 0;
    for (int i = 0; i < size; i++) {
        index |= TILES[group][i] << 4 * i;
        taken |= 1 << TILES[group][i];
    }
    queue[tail++] = index;
    table[index] = 0;
    seen[index] = flood(1, ALL_CELLS & ~taken);
    for (int depth = 1; head < tail; depth++) {
        for (long end = tail; head < end; head++) {
            index = queue[head] & 0xffffff;
            taken = 0;
            for (int i = 0; i < size; i++) taken |= 1 << (index >> 4 * i & 15);
            unsigned region = flood(1 << (queue[head] >> 24), ALL_CELLS & ~taken);
            for (int i = 0; i < size; i++) {
                int from = index >> 4 * i & 15;
                for (int *to = neighbours[from]; *to >= 0; to++) {
                    if (!(region >> *to & 1)) continue;
                    unsigned child = index ^ (from ^ *to) << 4 * i;
                    if (seen[child] >> from & 1) continue;
                    if (!seen[child]) table[child] = depth;
                    seen[child] |= flood(1 << from, ALL_CELLS & ~(taken ^ 1 << from ^ 1 << *to));
                    queue[tail++] = child | from << 24;
                }
            }
        }
    }
    free(queue);
    free(seen);
}

static int search(int blank, int previous, int left, int estimate, int mirror_estimate) {
    if (!estimate) return 1;
    for (int *cell = neighbours[blank]; *cell >= 0; cell++) {
        int from = *cell;
        if (from == previous) continue;
        nodes++;
        int tile = board[from], group = group_of[tile];
        int old = indices[0][group], new = old ^ (from ^ blank) << shift_of[tile];
        int after = estimate - tables[group][old] + tables[group][new];
        if (after >= left) continue;
        int image = reflected[tile], mirror_group = group_of[image];
        int mirror_old = indices[1][mirror_group];
        int mirror_new = mirror_old ^ (reflected[from] ^ reflected[blank]) << shift_of[image];
        int mirror_after = mirror_estimate - tables[mirror_group][mirror_old] + tables[mirror_group][mirror_new];
        if (mirror_after >= left) continue;
        board[blank] = tile;
        indices[0][group] = new;
        indices[1][mirror_group] = mirror_new;
        if (search(from, blank, left - 1, after, mirror_after)) return 1;
        board[from] = tile;
        indices[0][group] = old;
        indices[1][mirror_group] = mirror_old;
    }
    return 0;
}

/* The minimum of the next board; -1 at the end of the input. */
static int solve_next(void) {
    int blank = 0, estimates[2] = {0, 0};
    memset(indices, 0, sizeof indices);
    for (int cell = 0; cell < CELLS; cell++) {
        if (scanf("%d", board + cell) != 1) return -1;
        int tile = board[cell];
        if (!tile) {
            blank = cell;
            continue;
        }
        indices[0][group_of[tile]] |= cell << shift_of[tile];
        indices[1][group_of[reflected[tile]]] |= reflected[cell] << shift_of[reflected[tile]];
    }
    for (int view = 0; view < 2; view++)
        for (int group = 0; group < GROUPS; group++) estimates[view] += tables[group][indices[view][group]];
    int bound = estimates[0] > estimates[1] ? estimates[0] : estimates[1];
    while (!search(blank, -1, bound, estimates[0], estimates[1])) bound += 2;
    return bound;
}

int main(void) {
    for (int cell = 0; cell < CELLS; cell++) {
        int *next = neighbours[cell];
        reflected[cell] = cell % 4 * 4 + cell / 4;
        if (cell > 3) *next++ = cell - 4;
        if (cell % 4) *next++ = cell - 1;
        if (cell % 4 < 3) *next++ = cell + 1;
        if (cell < 12) *next++ = cell + 4;
        *next = -1;
    }
    for (int group = 0; group < GROUPS; group++) {
        for (int i = 0; i < SIZES[group]; i++) {
            group_of[TILES[group][i]] = group;
            shift_of[TILES[group][i]] = 4 * i;
        }
        build(group);
    }
    clock_t built = clock();
    printf("{\"minima\": [");
    for (int count = 0, minimum; (minimum = solve_next()) >= 0; count++) printf(count ? ", %d" : "%d", minimum);
    double solving = (double)(clock() - built) / CLOCKS_PER_SEC;
    printf("], \"building\": %f, \"solving\": %f, \"nodes\": %ld}\n", (double)built / CLOCKS_PER_SEC, solving, nodes);
    return 0;
}
