// A beam search for sliding tiles on the Manhattan distance: beam_tiles SIDE WIDTH TILE...
// The blank is 0, and the goal has it last. It prints the length of the solution, or -1.
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>

enum { MOST_CELLS = 49, MOST_DEPTH = 3000, MOST_ESTIMATE = 1024, SEEN = 1 << 24 };

typedef struct { uint8_t tiles[MOST_CELLS], blank; int estimate; uint64_t hash; } State;

static int side, distance[MOST_CELLS][MOST_CELLS];
static uint64_t keys[MOST_CELLS][MOST_CELLS], seen[SEEN];

int main(int count, char **words) {
    if (count < 3) return 2;
    side = atoi(words[1]);
    int width = atoi(words[2]), cells = side * side, size = 1;
    State *layer = calloc(width, sizeof(State)), *children = calloc(4 * width, sizeof(State));
    for (int cell = 0; cell < cells; cell++) {
        for (int tile = 1; tile < cells; tile++) {
            distance[cell][tile] = abs(cell / side - (tile - 1) / side) + abs(cell % side - (tile - 1) % side);
            keys[cell][tile] = (uint64_t)rand() << 42 ^ (uint64_t)rand() << 21 ^ rand();
        }
        int tile = layer->tiles[cell] = atoi(words[3 + cell]);
        if (!tile) layer->blank = cell;
        layer->estimate += distance[cell][tile];
        layer->hash ^= keys[cell][tile];
    }
    for (int depth = 1; depth < MOST_DEPTH && size; depth++) {
        int made = 0, histogram[MOST_ESTIMATE] = {0};
        for (State *state = layer; state < layer + size; state++) {
            int blank = state->blank, column = blank % side;
            int neighbours[] = {column ? blank - 1 : -1, column < side - 1 ? blank + 1 : -1, blank - side, blank + side};
            for (int way = 0; way < 4; way++) {
                int cell = neighbours[way];
                if (cell < 0 || cell >= cells) continue;
                int tile = state->tiles[cell];
                uint64_t hash = state->hash ^ keys[cell][tile] ^ keys[blank][tile];
                if (seen[hash % SEEN] == hash) continue;
                seen[hash % SEEN] = hash;
                State *child = &children[made++];
                *child = *state;
                child->tiles[blank] = tile, child->tiles[cell] = 0, child->blank = cell, child->hash = hash;
                child->estimate += distance[blank][tile] - distance[cell][tile];
                if (!child->estimate) return printf("%d\n", depth) < 0;
                histogram[child->estimate]++;
            }
        }
        int cutoff = 0, ties = width;
        while (cutoff < MOST_ESTIMATE - 1 && histogram[cutoff] < ties) ties -= histogram[cutoff++];
        size = 0;
        for (State *child = children; child < children + made; child++)
            if (child->estimate < cutoff || (child->estimate == cutoff && ties-- > 0)) layer[size++] = *child;
    }
    return printf("-1\n") < 0;
}
