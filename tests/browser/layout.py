"""Questions about layout that more than one kind of page is asked."""


def rounds_of_estimated_height(page):
    """Ids of the unfolded rounds that the browser has put off laying out."""
    return page.locator(".round").evaluate_all(
        """all => all.filter(round => round.checkVisibility())
                     .filter(round => !round.firstElementChild.checkVisibility({contentVisibilityAuto: true}))
                     .map(round => round.id)"""
    )
