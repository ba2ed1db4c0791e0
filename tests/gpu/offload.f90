! One OpenMP target region, reached from 28 places. Call number N is made N times.
module vectors
  implicit none
  integer, parameter :: n = 100000
  real(8) :: a(n) = 0, b(n) = 1
contains
  subroutine add2s2_omp(times)
    integer, intent(in) :: times
    integer :: i, turn
    do turn = 1, times
      !$omp target teams distribute parallel do simd
      do i = 1, n
        a(i) = a(i) + b(i)
      end do
    end do
  end subroutine

  subroutine cg
    call add2s2_omp(1)
    call add2s2_omp(2)
    call add2s2_omp(3)
    call add2s2_omp(4)
    call add2s2_omp(5)
    call add2s2_omp(6)
    call add2s2_omp(7)
  end subroutine

  subroutine gmres
    call add2s2_omp(8)
    call add2s2_omp(9)
    call add2s2_omp(10)
    call add2s2_omp(11)
    call add2s2_omp(12)
    call add2s2_omp(13)
    call add2s2_omp(14)
  end subroutine

  subroutine project
    call add2s2_omp(15)
    call add2s2_omp(16)
    call add2s2_omp(17)
    call add2s2_omp(18)
    call add2s2_omp(19)
    call add2s2_omp(20)
    call add2s2_omp(21)
  end subroutine

  subroutine smooth
    call add2s2_omp(22)
    call add2s2_omp(23)
    call add2s2_omp(24)
    call add2s2_omp(25)
    call add2s2_omp(26)
    call add2s2_omp(27)
    call add2s2_omp(28)
  end subroutine
end module

program offload
  use vectors
  !$omp target data map(a, b)
  call cg
  call gmres
  call project
  call smooth
  !$omp end target data
  print *, a(n)
end program
