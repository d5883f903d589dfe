/* Stands in for an NVIDIA driver that does not fit under a memory limit. */
char ballast[1 << 30];
