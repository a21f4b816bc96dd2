const PRICE = 8;
const quantity = document.getElementById("quantity");

function showTotal() {
  document.getElementById("total").textContent = `$${(PRICE * quantity.value).toFixed(2)}`;
}

quantity.addEventListener("input", showTotal);
document.getElementById("more").addEventListener("click", () => {
  quantity.value += 1;
  showTotal();
});
