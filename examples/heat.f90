! Heat spreading through a plate that is split among MPI ranks by columns.
module plate
  use mpi
  implicit none
  integer, parameter :: rows = 400, columns = 200
contains
  subroutine exchange_halos(t, rank, ranks)
    real(8), intent(inout) :: t(rows, 0:columns + 1)
    integer, intent(in) :: rank, ranks
    integer :: left, right, error
    left = modulo(rank - 1, ranks)
    right = modulo(rank + 1, ranks)
    call MPI_Sendrecv(t(1, 1), rows, MPI_REAL8, left, 0, t(1, columns + 1), rows, MPI_REAL8, &
                      right, 0, MPI_COMM_WORLD, MPI_STATUS_IGNORE, error)
    call MPI_Sendrecv(t(1, columns), rows, MPI_REAL8, right, 1, t(1, 0), rows, MPI_REAL8, &
                      left, 1, MPI_COMM_WORLD, MPI_STATUS_IGNORE, error)
  end subroutine

  subroutine diffuse(t)
    real(8), intent(inout) :: t(rows, 0:columns + 1)
    real(8) :: next(size(t, 1), size(t, 2))  ! 640 KiB on the stack, with -fstack-arrays
    integer :: i, j
    !$omp parallel do private(i)
    do j = 1, columns
      do i = 2, rows - 1
        next(i, j) = 0.25d0 * (t(i - 1, j) + t(i + 1, j) + t(i, j - 1) + t(i, j + 1))
      end do
    end do
    t(2:rows - 1, 1:columns) = next(2:rows - 1, 1:columns)
  end subroutine

  ! Only the first rank has a heater, so the others wait for it.
  subroutine heat_source(t)
    real(8), intent(inout) :: t(rows, 0:columns + 1)
    integer :: i, j
    do j = 1, columns / 8
      do i = 2, rows - 1
        t(i, j) = t(i, j) + exp(-t(i, j))
      end do
    end do
  end subroutine
end module

program heat
  use plate
  implicit none
  real(8), allocatable :: t(:, :)
  real(8) :: hottest
  integer :: rank, ranks, step, error
  call MPI_Init(error)
  call MPI_Comm_rank(MPI_COMM_WORLD, rank, error)
  call MPI_Comm_size(MPI_COMM_WORLD, ranks, error)
  allocate (t(rows, 0:columns + 1), source=1d0)
  do step = 1, 20000
    call exchange_halos(t, rank, ranks)
    call diffuse(t)
    if (rank == 0) call heat_source(t)
    call MPI_Allreduce(t(rows / 2, 1), hottest, 1, MPI_REAL8, MPI_MAX, MPI_COMM_WORLD, error)
  end do
  if (rank == 0) print '(a, f8.3)', 'hottest point:', hottest
  call MPI_Finalize(error)
end program
