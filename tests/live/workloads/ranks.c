// ranks STEPS [SLOW_RANK [abort]]: one rank does twice the work, and the others wait for it.
#include <mpi.h>
#include <stdio.h>

#include "spin.h"

KERNEL(even_work)
KERNEL(uneven_work)

int main(int argc, char** argv) {
  MPI_Init(&argc, &argv);
  int rank = 0;
  MPI_Comm_rank(MPI_COMM_WORLD, &rank);
  double in_uneven = 0;
  for (int step = 0; step < argument(argc, argv, 1, 100); ++step) {
    even_work(2000000);
    in_uneven -= seconds_on(CLOCK_THREAD_CPUTIME_ID);
    uneven_work(rank == (int)argument(argc, argv, 2, -1) ? 4000000 : 2000000);
    in_uneven += seconds_on(CLOCK_THREAD_CPUTIME_ID);
    int sum = 0;
    MPI_Allreduce(&rank, &sum, 1, MPI_INT, MPI_SUM, MPI_COMM_WORLD);  // the wait
  }
  printf("rank %d %f\n", rank, in_uneven);
  if (argc > 3 && rank == 0) MPI_Abort(MPI_COMM_WORLD, 7);
  MPI_Barrier(MPI_COMM_WORLD);
  return MPI_Finalize();
}
