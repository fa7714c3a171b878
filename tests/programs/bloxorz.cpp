// Bloxorz I. It is right as it stands; each macro that it tests for makes one plausible mistake.
#include <cstdio>
#include <cstring>
#include <queue>
#include <tuple>

enum { STANDING, ACROSS, DOWN };
const int ROLL[3][4][3] = {{{-2, 0, DOWN}, {1, 0, DOWN}, {0, -2, ACROSS}, {0, 1, ACROSS}},
                           {{-1, 0, ACROSS}, {1, 0, ACROSS}, {0, -1, STANDING}, {0, 2, STANDING}},
                           {{-1, 0, STANDING}, {2, 0, STANDING}, {0, -1, DOWN}, {0, 1, DOWN}}};
int rows, columns;
char cell[502][502];
#ifdef MOVES_IN_A_BYTE
unsigned char moves[502][502][3];
#else
int moves[502][502][3];
#endif
bool seen[502][502][3];

bool carries(int r, int c, int pose) {
    if (r < 0 || c < 0 || r >= rows || c >= columns) return false;
    char first = cell[r][c], second = cell[r + (pose == DOWN)][c + (pose == ACROSS)];
#ifndef STANDS_ON_FRAGILE
    if (pose == STANDING && first == 'E') return false;
#endif
#ifdef TWO_FRAGILE_BREAK
    if (first == 'E' && second == 'E') return false;
#endif
#ifdef CANNOT_LIE_ON_TARGET
    if (pose != STANDING && (first == 'O' || second == 'O')) return false;
#endif
#ifdef ONLY_FIRST_CELL_CHECKED
    second = first;
#endif
    return first != '#' && second != '#';
}

int solve() {
    std::queue<std::tuple<int, int, int>> queue;
    for (int r = 0; r < rows; r++) scanf("%s", cell[r]);
#ifndef SEEN_LEFT_OVER
    memset(seen, 0, sizeof seen);
#endif
    for (int r = 0; r < rows && queue.empty(); r++)
        if (char *box = strchr(cell[r], 'X')) {
            int c = box - cell[r], pose = box[1] == 'X' ? ACROSS : cell[r + 1][c] == 'X' ? DOWN : STANDING;
#ifdef ALWAYS_STARTS_STANDING
            pose = STANDING;
#endif
            queue.push({r, c, pose});
            seen[r][c][pose] = true, moves[r][c][pose] = 0;
        }
    for (; !queue.empty(); queue.pop()) {
        auto [r, c, pose] = queue.front();
        if (cell[r][c] == 'O' && pose == STANDING) return moves[r][c][pose];
#ifdef LYING_ON_TARGET_WINS
        if (cell[r][c] == 'O' || cell[r + (pose == DOWN)][c + (pose == ACROSS)] == 'O') return moves[r][c][pose];
#endif
        for (auto [down, right, next] : ROLL[pose])
            if (carries(r + down, c + right, next) && !seen[r + down][c + right][next]) {
                seen[r + down][c + right][next] = true;
                moves[r + down][c + right][next] = moves[r][c][pose] + 1;
                queue.push({r + down, c + right, next});
            }
    }
    return -1;
}

int main() {
    while (scanf("%d %d", &rows, &columns) == 2 && rows) {
        int answer = solve();
#ifndef MINUS_ONE_FOR_IMPOSSIBLE
        if (answer < 0) puts("Impossible");
        else
#endif
            printf("%d\n", answer);
    }
}
