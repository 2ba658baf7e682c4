// A shop whose every page fetches its data, and shows an offer after 1.5 seconds.
import {useEffect, useState} from "react";
import {createRoot} from "react-dom/client";
import {createBrowserRouter, Link, RouterProvider, useLoaderData} from "react-router";

function Item() {
  const item = useLoaderData();
  const [offer, setOffer] = useState("");
  useEffect(() => {
    const timer = setTimeout(setOffer, 1500, "Late offer");
    return () => clearTimeout(timer);
  }, []);
  return (
    <main>
      <h1>{item.name}</h1>
      <p>{offer}</p>
      <ul>{item.related.map((n, i) => <li key={i}><Link to={`/item/${n}`}>See item {n}</Link></li>)}</ul>
      {item.reviews.map((review, i) => <p key={i}>{review}</p>)}
    </main>
  );
}

const router = createBrowserRouter([
  {path: "/item/:id", Component: Item, loader: ({params}) => fetch(`/api/${params.id}`)},
]);
createRoot(document.getElementById("root")).render(<RouterProvider router={router} />);
