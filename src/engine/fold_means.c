#include "engine/fold_means.h"

#include <math.h>
#include <string.h>

void clift_fold_statistics(const float *values, int folds, size_t cells, float *mean,
                           float *deviation)
{
    if (folds == 1 && !deviation) {
        memmove(mean, values, cells * sizeof *mean);
        return;
    }
    for (size_t cell = 0; cell < cells; cell++) {
        double sum = 0, squares = 0;
        for (int fold = 0; fold < folds; fold++)
            sum += values[fold * cells + cell];
        for (int fold = 0; deviation && fold < folds; fold++) {
            const double difference = values[fold * cells + cell] - sum / folds;
            squares += difference * difference;
        }
        mean[cell] = (float)(sum / folds);
        if (deviation)
            deviation[cell] = (float)sqrt(squares / (folds - 1));
    }
}
