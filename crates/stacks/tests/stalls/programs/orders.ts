// Compiling this moves every line, and minifying it changes every name.
interface Order {
  total: number;
}

enum Pace {
  Slow = 500,
}

function priceOrder(order: Order): number { // expect: priceOrder
  for (const end = Date.now() + Pace.Slow; Date.now() < end; ) order.total++;
  return order.total;
}

class Checkout {
  submit(order: Order): number { // expect: submit
    return priceOrder(order) + 1;
  }
}

setTimeout(() => new Checkout().submit({ total: 0 }), 40);
