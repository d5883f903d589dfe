/* A stretch is compared with each motif, at each offset and on both strands. The similarity is the
 * mean of two cosines. One compares the hypothetical scores with the whole matrix, and asks whether
 * the model wants what the motif does. The other takes both at the sequence's own bases, and asks
 * whether the site is there. Both run over the motif and the stretch together, so a motif loses by
 * what it leaves unexplained as well as by what it adds. */
#include "motif/naming.h"

#include <float.h>
#include <math.h>
#include <string.h>

#include "base/util.h"

enum {
    SEED = 6,         /* bases in the window that a stretch grows from */
    LONGEST_GAP = 2,  /* weak bases in a row that it may grow across */
    MOST_GROWTH = 10, /* on each side */
    REACH = 32,       /* a motif is compared this far from the strongest base, on each side */
};

static const float NOISE_FACTOR = 4;     /* a seed's least strength, in typical ones */
static const float LEAST_SHARE = 0.1F;   /* and as a share of the strongest */
static const float WEAK_BASE = 0.35F;    /* as a share of the mean base of its seed */
static const float WEAK_COLUMN = 0.04F;  /* as a share of the energy of the motif's strongest */
static const float LEAST_CHANGE = 0.25F; /* the share of a site's score that a variant must take */
static const float LEAST_EFFECT = 0.05F; /* in the head's units: for log counts, 5% of the reads */

typedef struct {
    const uint8_t *bases;
    const float *scores;
    ptrdiff_t length;
} sequence;

typedef struct {
    ptrdiff_t start, end;
} span;

static bool is_known(sequence s, ptrdiff_t position)
{
    return position >= 0 && position < s.length && s.bases[position] < 4;
}

static float contribution(sequence s, ptrdiff_t position)
{
    return is_known(s, position) ? s.scores[4 * position + s.bases[position]] : 0;
}

static float total(sequence s, span part)
{
    float sum = 0;
    for (ptrdiff_t i = part.start; i < part.end; i++)
        sum += contribution(s, i);
    return sum;
}

/* Finding stretches */

typedef struct {
    ptrdiff_t start;
    float score;
} seed;

/* The stronger of `best` and the strongest seed within `room`. */
static seed strongest_seed(sequence s, span room, seed best)
{
    for (ptrdiff_t start = room.start; start + SEED <= room.end; start++) {
        const float score = total(s, (span){start, start + SEED});
        if (fabsf(score) > fabsf(best.score))
            best = (seed){start, score};
    }
    return best;
}

/* The strength that a seed must pass. Each round leaves more of the sites out of the noise. */
static float find_threshold(sequence s)
{
    enum { ROUNDS = 3, LEAST_BACKGROUND = 100 };
    const float strongest = fabsf(strongest_seed(s, (span){0, s.length}, (seed){0}).score);
    float threshold = INFINITY;
    ptrdiff_t known = 0;

    for (int round = 0; round < ROUNDS; round++) {
        double sum = 0, count = 0;
        for (ptrdiff_t start = 0; start + SEED <= s.length; start++) {
            const float strength = fabsf(total(s, (span){start, start + SEED}));
            if (is_known(s, start) && strength <= threshold) {
                sum += strength;
                count++;
            }
        }
        threshold = count ? NOISE_FACTOR * (float)(sum / count) : 0;
    }
    for (ptrdiff_t i = 0; i < s.length; i++)
        known += is_known(s, i);
    if (known < LEAST_BACKGROUND) /* a short design may be all sites */
        threshold = fminf(threshold, strongest / 2);
    return fmaxf(threshold, LEAST_SHARE * strongest);
}

/* The last strong base on the way from `from` to `limit`, which is not reached. */
static ptrdiff_t last_strong_base(sequence s, float seed_score, ptrdiff_t from, ptrdiff_t limit)
{
    const ptrdiff_t step = limit > from ? 1 : -1;
    ptrdiff_t last = from;

    for (ptrdiff_t i = from; i != limit && (i - last) * step <= LONGEST_GAP + 1; i += step)
        if (contribution(s, i) / seed_score >= WEAK_BASE / SEED)
            last = i;
    return last;
}

static ptrdiff_t strongest_base(sequence s, seed from)
{
    ptrdiff_t best = from.start;
    for (ptrdiff_t i = best; i < from.start + SEED; i++)
        if (contribution(s, i) / from.score > contribution(s, best) / from.score)
            best = i;
    return best;
}

static span grow(sequence s, seed from, span room)
{
    const ptrdiff_t peak = strongest_base(s, from);
    const ptrdiff_t start = CLIFT_MAX(room.start, from.start - MOST_GROWTH);
    const ptrdiff_t end = CLIFT_MIN(room.end, from.start + SEED + MOST_GROWTH);
    return (span){last_strong_base(s, from.score, peak, start - 1),
                  last_strong_base(s, from.score, peak, end) + 1};
}

/* Matching motifs */

/* The scores around a stretch, turned positive and read on one strand. Each position's four are
 * centred, and those that lie outside the stretch's room are zero. */
typedef struct {
    float hypothetical[2 * REACH][4], actual[2 * REACH];
    uint8_t bases[2 * REACH];
    /* Sums of squares, of the positions before each. */
    float hypothetical_energy[2 * REACH + 1], actual_energy[2 * REACH + 1];
    span stretch;
} view;

static void fill_view(view *v, sequence s, span stretch, span room, ptrdiff_t origin, float scale,
                      bool reverse)
{
    const span own = {stretch.start - origin, stretch.end - origin};
    *v = (view){.stretch = reverse ? (span){2 * REACH - own.end, 2 * REACH - own.start} : own};

    for (int i = 0; i < 2 * REACH; i++) {
        const ptrdiff_t at = origin + (reverse ? 2 * REACH - 1 - i : i);
        float energy = 0;
        if (at >= room.start && at < room.end && is_known(s, at)) {
            const float *scores = s.scores + 4 * at;
            const float mean = (scores[0] + scores[1] + scores[2] + scores[3]) / 4;
            for (int base = 0; base < 4; base++) {
                v->hypothetical[i][base] = (scores[reverse ? 3 - base : base] - mean) / scale;
                energy += v->hypothetical[i][base] * v->hypothetical[i][base];
            }
            v->bases[i] = reverse ? 3 - s.bases[at] : s.bases[at];
            v->actual[i] = contribution(s, at) / scale;
        }
        v->hypothetical_energy[i + 1] = v->hypothetical_energy[i] + energy;
        v->actual_energy[i + 1] = v->actual_energy[i] + v->actual[i] * v->actual[i];
    }
}

/* A motif without its uninformative flanks, as departures from equal probabilities. */
typedef struct {
    float weights[2 * REACH][4], energy, least_similarity;
    ptrdiff_t length;
} core;

static float column_energy(const float probabilities[4])
{
    float energy = 0;
    for (int base = 0; base < 4; base++)
        energy += (probabilities[base] - 0.25F) * (probabilities[base] - 0.25F);
    return energy;
}

/* A short motif fits by chance more easily, so it must fit better. */
static float least_similarity(float informative_positions)
{
    return fmaxf(0.95F - 0.02F * informative_positions, 0.7F);
}

/* One that is too long to compare gets the length 0. */
static void find_core(const clift_motif *motif, core *c)
{
    size_t start = 0, end = motif->length;
    float largest = 0, squares = FLT_MIN;

    for (size_t i = 0; i < end; i++)
        largest = CLIFT_MAX(largest, column_energy(motif->probabilities[i]));
    while (column_energy(motif->probabilities[start]) < WEAK_COLUMN * largest)
        start++;
    while (column_energy(motif->probabilities[end - 1]) < WEAK_COLUMN * largest)
        end--;
    c->length = end - start <= CLIFT_COUNT(c->weights) ? (ptrdiff_t)(end - start) : 0;
    c->energy = 0;
    for (ptrdiff_t i = 0; i < c->length; i++) {
        const float energy = column_energy(motif->probabilities[start + i]);
        c->energy += energy;
        squares += energy * energy;
        for (int base = 0; base < 4; base++)
            c->weights[i][base] = motif->probabilities[start + i][base] - 0.25F;
    }
    c->least_similarity = least_similarity(c->energy * c->energy / squares);
}

static float cosine(float product, float energy, float other_energy)
{
    return product > 0 ? product / sqrtf(energy * other_energy) : 0;
}

/* It is 0 if it cannot reach `needed`. */
static float similarity(const view *v, const core *c, ptrdiff_t offset, float needed)
{
    const ptrdiff_t start = CLIFT_MIN(offset, v->stretch.start);
    const ptrdiff_t end = CLIFT_MAX(offset + c->length, v->stretch.end);
    float product = 0, energy = 0;

    for (ptrdiff_t i = 0; i < c->length; i++) {
        const float weight = c->weights[i][v->bases[offset + i]];
        product += weight * v->actual[offset + i];
        energy += weight * weight;
    }
    const float actual = cosine(product, energy, v->actual_energy[end] - v->actual_energy[start]);
    if ((actual + 1) / 2 < needed)
        return 0;

    product = 0;
    for (ptrdiff_t i = 0; i < c->length; i++)
        for (int base = 0; base < 4; base++)
            product += c->weights[i][base] * v->hypothetical[offset + i][base];
    energy = v->hypothetical_energy[end] - v->hypothetical_energy[start];
    return (actual + cosine(product, c->energy, energy)) / 2;
}

typedef struct {
    span place; /* of the motif's core, which may leave the room; or else of the stretch */
    const clift_motif *motif;
    bool reverse;
    float similarity;
} match;

/* The motif must cover the seed's strongest base. Of equals, the first wins. */
static match find_match(const clift_motif_set *set, sequence s, seed from, span room)
{
    const span stretch = grow(s, from, room);
    const ptrdiff_t origin = strongest_base(s, from) - REACH;
    match best = {.place = stretch};
    view views[2];
    core c;

    for (int reverse = 0; reverse < 2; reverse++)
        fill_view(&views[reverse], s, stretch, room, origin, from.score, reverse);
    for (const clift_motif *motif = set->motifs; motif < set->motifs + set->count; motif++) {
        if ((float)motif->sign * from.score < 0)
            continue;
        find_core(motif, &c);
        for (int reverse = 0; reverse < 2; reverse++) {
            const ptrdiff_t peak = REACH - reverse, last = CLIFT_MIN(peak, 2 * REACH - c.length);
            for (ptrdiff_t offset = CLIFT_MAX(peak + 1 - c.length, 0); offset <= last; offset++) {
                const float needed = CLIFT_MAX(best.similarity, c.least_similarity);
                const float found = similarity(&views[reverse], &c, offset, needed);
                const ptrdiff_t start = origin + (reverse ? 2 * REACH - offset - c.length : offset);
                if (found > needed)
                    best = (match){{start, start + c.length}, motif, reverse, found};
            }
        }
    }
    return best;
}

static clift_stretch describe(sequence s, match found, span room)
{
    const span part = {CLIFT_MAX(found.place.start, room.start),
                       CLIFT_MIN(found.place.end, room.end)};
    if (!found.motif)
        return (clift_stretch){part.start, part.end, total(s, part), .strand = '.'};
    return (clift_stretch){part.start,          part.end,
                           total(s, part),      found.motif,
                           "+-"[found.reverse], fminf(found.similarity, 1)};
}

/* What lies between a stretch and the one before it. */
static span room_before(const clift_stretch *stretches, size_t count, size_t index, size_t length)
{
    return (span){(ptrdiff_t)(index ? stretches[index - 1].end : 0),
                  (ptrdiff_t)(index < count ? stretches[index].start : length)};
}

size_t clift_name_stretches(const clift_motif_set *set, const uint8_t *bases, const float *scores,
                            size_t length, clift_stretch *stretches, size_t most)
{
    const sequence s = {bases, scores, (ptrdiff_t)length};
    const float threshold = find_threshold(s);
    size_t count = 0;

    for (; count < most; count++) {
        seed best = {0};
        size_t place = 0;
        for (size_t i = 0; i <= count; i++)
            best = strongest_seed(s, room_before(stretches, count, i, length), best);
        if (!(fabsf(best.score) > threshold))
            break;
        while (place < count && (ptrdiff_t)stretches[place].start < best.start)
            place++;
        const span room = room_before(stretches, count, place, length);
        memmove(stretches + place + 1, stretches + place, (count - place) * sizeof *stretches);
        stretches[place] = describe(s, find_match(set, s, best, room), room);
    }
    return count;
}

/* Variants */

/* How well the bases from `start` suit the matched motif. */
static float fit(sequence s, match found, ptrdiff_t start)
{
    float sum = 0;
    core c;

    find_core(found.motif, &c);
    for (ptrdiff_t i = 0; i < c.length; i++) {
        const ptrdiff_t at = start + (found.reverse ? c.length - 1 - i : i);
        if (is_known(s, at))
            sum += c.weights[i][found.reverse ? 3 - s.bases[at] : s.bases[at]];
    }
    return sum;
}

/* How much of a site's score the other allele lacks; 0 unless its bases suit the motif less too.
 * After an indel, the site may survive in line with either flank. */
static float loss(sequence own, sequence other, match site, ptrdiff_t shift)
{
    const float score = total(own, site.place);
    float kept = -INFINITY;

    for (int side = 0; side < 2; side++) {
        const span place = {site.place.start + side * shift, site.place.end + side * shift};
        if (fit(other, site, place.start) >= fit(own, site, site.place.start))
            return 0;
        kept = fmaxf(kept, total(other, place) / score);
    }
    return 1 - kept >= LEAST_CHANGE ? fabsf(score) * (1 - kept) : 0;
}

/* Whether the prediction follows the site, in direction and size. Against shared references, the
 * alleles' summed scores differ as their predictions do. */
static bool explains_effect(sequence own, sequence other, match site)
{
    const span whole = {0, own.length};
    const float score = total(own, site.place), effect = total(own, whole) - total(other, whole);
    return fabsf(effect) >= LEAST_EFFECT && effect / score >= LEAST_CHANGE;
}

clift_motif_change clift_name_variant(const clift_motif_set *set,
                                      const clift_scored_allele alleles[2], size_t length,
                                      bool is_profile)
{
    const span whole = {0, (ptrdiff_t)length};
    clift_motif_change change = {.site.strand = '.'};
    float largest = 0;

    for (int a = 0; a < 2; a++) {
        const sequence own = {alleles[a].bases, alleles[a].scores, whole.end};
        const sequence other = {alleles[!a].bases, alleles[!a].scores, whole.end};
        const ptrdiff_t size = (ptrdiff_t)alleles[a].allele_length, middle = whole.end / 2;
        const span near = {CLIFT_MAX(middle - SEED, 0), CLIFT_MIN(middle + size + SEED, whole.end)};

        const seed from = strongest_seed(own, near, (seed){0});
        if (!(fabsf(from.score) > find_threshold(own)))
            continue;
        const match site = find_match(set, own, from, whole);
        const ptrdiff_t shift = (ptrdiff_t)alleles[!a].allele_length - size;
        const float lost = site.motif ? loss(own, other, site, shift) : 0;
        if (lost > largest &&
            (is_profile ? lost >= LEAST_EFFECT : explains_effect(own, other, site))) {
            largest = lost;
            change = (clift_motif_change){describe(own, site, whole), .makes = a};
        }
    }
    return change;
}
