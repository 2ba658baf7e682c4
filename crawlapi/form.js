
// The page of a crawl under way follows its progress, and becomes its result.
whenReady(async () => {
  const progress = $("#progress");
  while (progress) {
    const answer = await fetch(progress.dataset.source).catch(() => null);
    if (answer?.status == 204) return location.reload();
    progress.textContent = answer?.ok ? await answer.text() : "The server does not answer. Trying again…";
    if (!answer?.ok) await new Promise(resume => setTimeout(resume, 2000));
  }
});
