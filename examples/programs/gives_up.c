/* A wrong Bloxorz solution: it calls every case impossible. */
#include <stdio.h>

int main(void) {
    int rows, columns;
    while (scanf("%d %d", &rows, &columns) == 2 && rows) {
        while (rows--) scanf("%*s");
        puts("Impossible");
    }
}
