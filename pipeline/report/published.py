"""The figures that the paper reports on DailyDialog's whole test split, to show beside ours."""

# Table 3: BLEU-1 to BLEU-4, Dist-1, Dist-2.
MAIN = (41.05, 35.61, 33.51, 32.45, 7.01, 38.83)

# Tables 4, 6 and 8: BLEU-1 to BLEU-4.
BLEU = {
    "bart": (39.84, 34.43, 32.34, 31.27),
    "g_f": (39.73, 34.59, 32.61, 31.61),
    "g_b": (39.43, 34.14, 32.14, 31.12),
    "adaptive": (40.12, 34.98, 33.04, 32.05),
    "fixed": (38.51, 33.93, 32.22, 31.41),
    "learned": (39.26, 34.02, 31.99, 30.93),
    "bart_f": (40.54, 34.80, 32.59, 31.45),
    "bart_hf": (44.22, 38.25, 35.77, 34.43),
    "bart_hf_rel": (42.96, 36.72, 34.14, 32.73),
}

# Tables 5 and 7: BLEU-4 on relations 1 to 3.
BY_RELATION = {
    "bart": (31.03, 26.14, 32.62),
    "g_f": (31.00, 26.34, 33.13),
    "g_b": (30.41, 26.53, 32.51),
    "adaptive": (31.65, 26.85, 33.43),
}
