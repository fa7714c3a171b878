// March. It is right as it stands; each macro that it tests for makes one plausible mistake.
#include <algorithm>
#include <cstdio>
#include <cstring>
#include <queue>
#include <tuple>

const int STEP[2][6][2] = {{{-1, 0}, {0, 1}, {1, 0}, {1, -1}, {0, -1}, {-1, -1}},
                           {{-1, 1}, {0, 1}, {1, 1}, {1, 0}, {0, -1}, {-1, 0}}};
int n, m, mp, tile[100][100];
bool zone[100][100], done[100][100];

bool step(int r, int c, int side, int &r2, int &c2) {
    int parity = r % 2;
#ifdef EVEN_ROWS_SHIFTED
    parity = 1 - parity;
#endif
    r2 = r + STEP[parity][side][0], c2 = c + STEP[parity][side][1];
    return r2 >= 0 && r2 < n && c2 >= 0 && c2 < m;
}

int cost(int r, int c, int side, int r2, int c2, int left) {
    bool zones = zone[r][c] && zone[r2][c2], roads = tile[r][c] & tile[r2][c2] & 4;
    bool river = tile[r][c] & 16 << side;
#ifdef ROAD_BEFORE_ZONE
    zones = zones && !roads;
#endif
#ifdef RIVER_BEFORE_ROAD
    roads = roads && !river;
#endif
#ifdef ENTERING_A_ZONE_STOPS
    zones = zone[r2][c2];
#endif
    return zones ? left : roads ? 1 : river ? left : 4 * (tile[r2][c2] & 3);
}

int solve() {
    int r, c, r2, c2, goal_r, goal_c;
    scanf("%d %d %d", &n, &m, &mp);
#ifndef ZONES_LEFT_OVER
    memset(zone, 0, sizeof zone);
#endif
    memset(done, 0, sizeof done);
    for (r = 0; r < n; r++)
        for (c = 0; c < m; c++) {
            scanf("%d", &tile[r][c]);
            for (int side = 0; side < 6; side++)
                if (tile[r][c] & 8 && step(r, c, side, r2, c2)) zone[r2][c2] = true;
        }
    scanf("%d %d %d %d", &r, &c, &goal_r, &goal_c);
    std::priority_queue<std::tuple<int, int, int, int>> queue;  // -turn, quarters left, row, column
    queue.push({-1, 4 * mp, r, c});
    while (!queue.empty()) {
        auto [turn, left, r, c] = queue.top();
        queue.pop();
#ifdef LAST_POINT_STARTS_A_TURN
        if (left <= 0) turn--, left = 4 * mp;
#endif
        if (r == goal_r && c == goal_c) return -turn;
#ifndef DONE_WHEN_QUEUED
        if (done[r][c]) continue;
#endif
        done[r][c] = true;
        if (left <= 0) turn--, left = 4 * mp;
        for (int side = 0; side < 6; side++) {
            if (!step(r, c, side, r2, c2) || tile[r2][c2] & 8 || done[r2][c2]) continue;
#ifdef DONE_WHEN_QUEUED
            done[r2][c2] = true;
#endif
            int price = cost(r, c, side, r2, c2, left);
#ifdef MUST_AFFORD_THE_MOVE
            if (price > left && left < 4 * mp) {
                queue.push({turn - 1, std::max(0, 4 * mp - price), r2, c2});
                continue;
            }
#endif
            queue.push({turn, std::max(0, left - price), r2, c2});
        }
    }
    return -1;
}

int main() {
    int cases;
    scanf("%d", &cases);
    for (int k = 1; k <= cases; k++) printf("Case %d: %d\n", k, solve());
}
