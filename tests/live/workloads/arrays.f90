! arrays KIB SECONDS: works on an automatic array, in every thread if built with OpenMP.
module work
  implicit none
contains
  subroutine relax(a, n)
    integer, intent(in) :: n
    real(8), intent(inout) :: a(n)
    integer :: i
    do i = 2, n
      a(i) = 0.5d0 * a(i - 1) + 1
    end do
  end subroutine

  subroutine with_array(n, total)
    integer, intent(in) :: n
    real(8), intent(inout) :: total
    real(8) :: a(n)
    a(1) = total
    call relax(a, n)
    total = a(n)
  end subroutine

  subroutine solve(n, seconds)
    integer, intent(in) :: n
    real(8), intent(in) :: seconds
    integer(8) :: start, time, rate
    real(8) :: total
    call system_clock(start, rate)
    !$omp parallel private(total, time)
    total = 0
    time = start
    do while (time - start < seconds * rate)
      call with_array(n, total)
      call system_clock(time)
    end do
    if (total < 0) print *, total
    !$omp end parallel
  end subroutine
end module

program arrays
  use work
  implicit none
  character(32) :: word
  integer :: kib
  real(8) :: seconds
  call get_command_argument(1, word)
  read (word, *) kib
  call get_command_argument(2, word)
  read (word, *) seconds
  call solve(kib * 128, seconds)
  print *, 'done'
end program
