#include "sgdphase/models/linear/point.hpp"

#include <algorithm>

namespace sgdphase {

std::vector<Vector> LinearTask::backward_vectors(std::span<const double> w) const {
  std::vector<Vector> u(shape.depth);
  u.back() = Vector::Ones(1);
  for (int l = shape.depth - 1; l > 0; --l) u[l - 1].noalias() = layer(w, l).transpose() * u[l];
  return u;
}

LinearPoint::LinearPoint(const LinearTask& task, std::span<const double> w)
    : task_(task),
      w_(w),
      u_(task.backward_vectors(w)),
      Z_(u_.size() + 1),
      K_(u_.size()),
      T_(Matrix::Zero(task.law.rank(), task.law.rank())) {
  Z_[0] = task.root;
  for (int l = 0; l < task.shape.depth; ++l) {
    K_[l].noalias() = Z_[l].transpose() * Z_[l];
    T_ += u_[l].squaredNorm() * K_[l];
    Z_[l + 1].noalias() = W(l) * Z_[l];
  }
  y_ = Z_.back().transpose() - task.target;
}

Matrix LinearPoint::form(Ratio ratio) const {
  if (ratio == Ratio::a) return 4 * T_;
  return ratio == Ratio::b ? task_.law.noise(T_) : task_.law.noise(4 * T_ * T_);
}

std::vector<Matrix> LinearPoint::pair_sums() const {
  std::vector<Matrix> H(task_.shape.depth);
  H[0].setZero(Z_[0].rows(), Z_[0].cols());
  for (int l = 0; l + 1 < task_.shape.depth; ++l) {
    H[l + 1].noalias() = W(l) * H[l];
    H[l + 1].noalias() += u_[l] * (K_[l] * y_).transpose();
  }
  return H;
}

Matrix LinearPoint::curvature(const std::vector<Matrix>& H) const {
  Matrix G = Matrix::Zero(T_.rows(), T_.cols());
  for (int l = 1; l < task_.shape.depth; ++l)
    G.noalias() += u_[l].squaredNorm() * Z_[l].transpose() * H[l];
  return 4 * (G + G.transpose());
}

// Reverse-mode differentiation of P1; X_bar is the derivative of the ratio with respect to X.
double LinearPoint::evaluate(Ratio ratio, std::span<double> gradient) const {
  const int L = task_.shape.depth;
  const int rank = task_.law.rank();
  const double root_f = y_.stableNorm();
  if (root_f == 0) return not_a_number;
  const Vector unit = y_ / root_f;
  const Matrix outer = unit * unit.transpose();
  const bool curved = ratio == Ratio::g;

  // The ratio is ⟨T, T_bar⟩ for a and b, and ⟨C, 4T² + 8G⟩ for g.
  const Matrix C = ratio == Ratio::a ? Matrix() : task_.law.noise(outer);
  Matrix T_bar = ratio == Ratio::a ? 4 * outer : C;
  Matrix Q = form(ratio);
  std::vector<Matrix> H;
  if (curved) {
    H = pair_sums();
    Q += task_.law.noise(curvature(H));
    const Matrix TC = T_ * C;
    T_bar = 4 * (TC + TC.transpose());
  }
  const double value = unit.dot(Q * unit);
  Vector y_bar = 2 / root_f * (Q * unit - value * unit);

  std::vector<Vector> u_bar(L);
  std::vector<Matrix> Z_bar(L);
  Matrix H_bar = Matrix::Zero(1, rank);
  for (int l = L - 1; l >= 0; --l) {
    auto W_bar = task_.writable_layer(gradient, l);
    const double weight = u_[l].squaredNorm();
    Matrix K_bar = weight * T_bar;
    u_bar[l] = 2 * T_bar.cwiseProduct(K_[l]).sum() * u_[l];
    Z_bar[l].setZero(Z_[l].rows(), rank);
    W_bar.setZero();
    if (curved) {
      const Matrix ZC = Z_[l] * C;
      const Vector source_bar = H_bar.transpose() * u_[l];
      y_bar.noalias() += K_[l] * source_bar;
      K_bar +=
          (source_bar.lazyProduct(y_.transpose()) + y_.lazyProduct(source_bar.transpose())) / 2;
      u_bar[l] += 16 * ZC.cwiseProduct(H[l]).sum() * u_[l] + H_bar * (K_[l] * y_);
      Z_bar[l].noalias() = 8 * weight * H[l] * C;
      W_bar.noalias() = H_bar * H[l].transpose();
      H_bar = 8 * weight * ZC + W(l).transpose() * H_bar;
    }
    Z_bar[l].noalias() += 2 * Z_[l] * K_bar;
  }

  Matrix from_above = y_bar.transpose();
  for (int l = L - 1; l >= 0; --l) {
    task_.writable_layer(gradient, l).noalias() += from_above * Z_[l].transpose();
    Z_bar[l].noalias() += W(l).transpose() * from_above;
    from_above.swap(Z_bar[l]);
  }
  for (int l = 1; l < L; ++l) {
    task_.writable_layer(gradient, l).noalias() += u_[l] * u_bar[l - 1].transpose();
    u_bar[l].noalias() += W(l) * u_bar[l - 1];
  }
  return curved ? value : std::max(value, 0.0);  // a and b are sums of squares.
}

// Differentiates ∇_l f = 2 u_l x_lᵀ, where x_l = Z_l y, along the direction.
void LinearPoint::multiply_hessian(std::span<const double> direction,
                                   std::span<double> image) const {
  const int L = task_.shape.depth;
  Vector du = Vector::Zero(1);
  for (int l = L - 1; l >= 0; --l) {
    task_.writable_layer(image, l).noalias() = 2 * du * (Z_[l] * y_).transpose();
    du = W(l).transpose() * du + task_.layer(direction, l).transpose() * u_[l];
  }
  Vector dx = task_.root * (task_.root.transpose() * du);
  for (int l = 0; l < L; ++l) {
    task_.writable_layer(image, l).noalias() += 2 * u_[l] * dx.transpose();
    dx = W(l) * dx + task_.layer(direction, l) * (Z_[l] * y_);
  }
}

}  // namespace sgdphase
