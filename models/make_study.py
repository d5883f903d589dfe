"""Simulates a GWAS on the demo's genome, and writes it to models/demo-study with a motif file."""

from __future__ import annotations

import math
from pathlib import Path

import numpy as np
from simulation import IUPAC, MOTIFS

DEMO = Path(__file__).resolve().parent / "demo"
STUDY = DEMO.with_name("demo-study")
CONTIG, LOCUS, LINKED = "chr1", range(20_500, 40_500), range(25_000, 33_000)
SNPS, PEOPLE, DECOYS = 60, 5000, 200
CAUSAL_EFFECT = -0.2  # of each copy of the effect allele, in standard deviations of the trait
ALLELE_FREQUENCY, LINKAGE = 0.3, 0.98


def site_in(motif: str, region: range) -> int:
    """The position of the fourth base of a site, which every site of the motif shares."""
    for line in (DEMO / "motifs.bed").read_text().splitlines():
        chrom, start, _, name, _, strand = line.split()
        if (chrom, name, strand) == (CONTIG, motif, "+") and int(start) in region:
            return int(start) + 3
    raise ValueError(f"no {motif} site in {region}")


def association(random: np.random.RandomState, positions: list[int], causal: int) -> list[str]:
    """Each SNP's beta and p. The SNPs in LINKED are mostly inherited with the causal one."""
    haplotypes = random.rand(2, PEOPLE) < ALLELE_FREQUENCY
    trait = CAUSAL_EFFECT * haplotypes.sum(0) + random.randn(PEOPLE)
    results = []
    for position in positions:
        linkage = 1 if position == causal else LINKAGE if position in LINKED else 0
        unlinked = random.rand(2, PEOPLE) < ALLELE_FREQUENCY
        dosage = np.where(random.rand(2, PEOPLE) < linkage, haplotypes, unlinked).sum(0)
        r = np.corrcoef(dosage, trait)[0, 1]
        z = r * math.sqrt((PEOPLE - 2) / (1 - r * r))
        results.append(f"{r * trait.std() / dosage.std():.3f}\t{math.erfc(abs(z) / 2**0.5):.1e}")
    return results


def write_gwas(random: np.random.RandomState) -> None:
    """The causal SNP breaks a GATA1 site. Another breaks an AP-1 site, but leaves the trait be."""
    bases = "".join((DEMO / "genome.fa").read_text().split(f">{CONTIG}\n")[1].split())
    causal, bystander = site_in("GATA1", LINKED), site_in("AP-1", range(LINKED.stop, LOCUS.stop))
    positions = sorted([causal, bystander, *random.choice(LOCUS, SNPS - 2, replace=False)])
    lines = ["chr\tpos\tsnp\tother_allele\teffect_allele\tbeta\tp"]
    for i, (at, result) in enumerate(zip(positions, association(random, positions, causal))):
        other = random.choice([base for base in "ACGT" if base != bases[at]])
        lines.append(f"{CONTIG}\t{at + 1}\tsnp{i + 1}\t{bases[at]}\t{other}\t{result}")
    (STUDY / "gwas.tsv").write_text("\n".join(lines) + "\n")


def soft_matrix(random: np.random.RandomState, consensus: str) -> np.ndarray:
    """As a database has it: with some noise, and between flanks that say little."""
    allowed = np.array([[base in IUPAC[letter] for base in "ACGT"] for letter in consensus])
    noise = random.dirichlet([2] * 4, len(consensus))
    core = 0.85 * allowed / allowed.sum(1, keepdims=True) + 0.15 * noise
    return np.vstack([random.dirichlet([20] * 4, 2), core, random.dirichlet([20] * 4, 2)])


def write_motifs(random: np.random.RandomState) -> None:
    matrices = {motif.name: soft_matrix(random, motif.consensus) for motif in MOTIFS}
    for i in range(DECOYS):
        matrices[f"decoy{i + 1}"] = random.dirichlet([0.3] * 4, random.randint(6, 16))
    lines = ["MEME version 4", "", "ALPHABET= ACGT"]
    for name, matrix in matrices.items():
        lines += ["", f"MOTIF {name}", f"letter-probability matrix: alength= 4 w= {len(matrix)}"]
        lines += [" ".join(f"{p:.3f}" for p in row) for row in matrix]
    (STUDY / "motifs.meme").write_text("\n".join(lines) + "\n")


if __name__ == "__main__":
    write_gwas(np.random.RandomState(1))
    write_motifs(np.random.RandomState(2))
