module swim_mod
  implicit none
contains
  subroutine calc3(x)
    real(8), intent(inout) :: x
    integer :: i
    do i = 1, 30000000
      x = sqrt(x + 2)
    end do
  end subroutine
end module

subroutine plain_routine(x)
  implicit none
  real(8), intent(inout) :: x
  call contained_one()
  x = x + 1
contains
  subroutine contained_one()
    integer :: i
    do i = 1, 30000000
      x = sqrt(x + 3)
    end do
  end subroutine
end subroutine

program shallow
  use swim_mod
  implicit none
  real(8) :: x
  x = command_argument_count()
  call calc3(x)
  call plain_routine(x)
  print *, x
end program
