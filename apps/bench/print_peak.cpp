// Prints the core's peak multiply-adds a second, for speed.py.

#include <iostream>

#include "peak.hpp"

int main() { std::cout << peak_multiply_adds() << '\n'; }
