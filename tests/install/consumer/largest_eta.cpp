#include <sgdphase/theory/verdict.hpp>

#include <iostream>

int main() {
  const sgdphase::Constants exact{.a_min = 1, .b_max = 1, .g_max = 1};
  std::cout << sgdphase::largest_eta({exact, exact, exact}, 1e-6, 1).lower << '\n';
}
