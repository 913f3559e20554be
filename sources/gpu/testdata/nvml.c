// A stand-in for libnvidia-ml with two GPUs: a Hopper that reports everything,
// and a small one that reports little. Built with -DOLD_DRIVER it lacks the
// newer calls. The first letter of the file FAULT_FILE chooses a fault.
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

enum { OK = 0, INVALID = 2, UNSUPPORTED = 3, NO_DRIVER = 9, LOST = 15, BAD_VERSION = 25, UNKNOWN = 999 };
typedef unsigned long long u64;
typedef struct { int hopper; } gpu;
static gpu gpus[] = {{1}, {0}};

static int fault(void) {
  FILE *f = fopen(FAULT_FILE, "r");
  int c = f ? fgetc(f) : EOF;
  if (f) fclose(f);
  return c;
}

static int check(gpu *g) {
  while (fault() == 'b') usleep(1000);             // blocked
  if (fault() == 'v') return UNKNOWN;              // vanished
  if (fault() == 'l' && !g->hopper) return LOST;   // lost one
  return OK;
}

#define ANY(g) if (check(g)) return check(g)
#define HOPPER(g) ANY(g); if (!g->hopper) return UNSUPPORTED

int nvmlInit_v2(void) { return fault() == 'n' ? NO_DRIVER : fault() == 'v' ? UNKNOWN : OK; }
int nvmlShutdown(void) { return OK; }
int nvmlDeviceGetCount_v2(unsigned *n) { *n = 2; return OK; }
int nvmlDeviceGetHandleByIndex_v2(unsigned i, gpu **g) { *g = &gpus[i]; return OK; }
int nvmlDeviceGetName(gpu *g, char *name, unsigned n) { ANY(g); strncpy(name, g->hopper ? "Big" : "Small", n); return OK; }
int nvmlDeviceGetUtilizationRates(gpu *g, unsigned *u) { HOPPER(g); u[0] = 50; u[1] = 7; return OK; }
int nvmlDeviceGetPowerUsage(gpu *g, unsigned *mw) { HOPPER(g); *mw = 578000; return OK; }
int nvmlDeviceGetEnforcedPowerLimit(gpu *g, unsigned *mw) { HOPPER(g); *mw = 700000; return OK; }
int nvmlDeviceGetClockInfo(gpu *g, int kind, unsigned *mhz) { HOPPER(g); *mhz = kind == 1 ? 1410 : kind == 2 ? 2619 : 1; return OK; }
int nvmlDeviceGetMaxClockInfo(gpu *g, int kind, unsigned *mhz) { HOPPER(g); *mhz = kind == 1 ? 1980 : 1; return OK; }
int nvmlDeviceGetTemperature(gpu *g, int sensor, unsigned *c) { ANY(g); *c = 71; return sensor ? INVALID : OK; }
int nvmlDeviceGetCurrentClocksThrottleReasons(gpu *g, u64 *mask) { HOPPER(g); *mask = 0x20; return OK; }
int nvmlDeviceGetMemoryInfo(gpu *g, u64 *m) { HOPPER(g); m[0] = 80ULL << 30; m[1] = 19ULL << 30; m[2] = 61ULL << 30; return OK; }

#ifndef OLD_DRIVER
int nvmlDeviceGetCurrentClocksEventReasons(gpu *g, u64 *mask) { HOPPER(g); *mask = 0x1 | 0x4 | 0x40; return OK; }

typedef struct { unsigned version; u64 total, reserved, free, used; } memory;
int nvmlDeviceGetMemoryInfo_v2(gpu *g, memory *m) {
  HOPPER(g);
  if (m->version != (sizeof(memory) | 2 << 24)) return BAD_VERSION;
  *m = (memory){m->version, 80ULL << 30, 1ULL << 30, 19ULL << 30, 60ULL << 30};
  return OK;
}

typedef struct { unsigned id; int status; double value; char *names[3]; } metric;
typedef struct { unsigned version, count; int *older, *newer; metric metrics[477]; } request;
static int samples_taken;

int nvmlGpmQueryDeviceSupport(gpu *g, unsigned *support) { support[1] = g->hopper; return support[0] == 1 ? OK : BAD_VERSION; }
int nvmlGpmSampleAlloc(int **sample) { *sample = calloc(1, sizeof(int)); return OK; }
int nvmlGpmSampleFree(int *sample) { free(sample); return OK; }
int nvmlGpmSampleGet(gpu *g, int *sample) { HOPPER(g); *sample = ++samples_taken; return OK; }
int nvmlGpmMetricsGet(request *r) {
  if (r->version != 1 || !*r->older || *r->older >= *r->newer) return INVALID;
  for (metric *m = r->metrics; m < r->metrics + r->count; m++) {
    m->status = m->id == 2 || m->id == 10 ? OK : UNSUPPORTED;
    m->value = m->id == 2 ? 75 : 25;
  }
  return OK;
}
#endif
