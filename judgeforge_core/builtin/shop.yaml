# What is said at a bicycle shop that does not exist. A model wrote all of it, for the demo.
#
# A policy's `answers` take its `fact`, the same fact `reworded`, or a `wrong` one. Last year's policy had the wrong one.
policies:
  - topic: billing
    title: Gift cards
    passage: Gift cards are valid for {} from purchase. Any unused balance stays on the card.
    fact: 3 years
    reworded: 36 months
    wrong: 12 months
    questions:
      - How long is a gift card valid?
      - I found a voucher from my birthday in a drawer. Do your gift cards run out?
      - Buying a gift card for my dad, but he takes forever to decide. How long does he have?
    answers:
      - A gift card lasts {} from the day it was bought, and it doesn't have to be spent in one go.
      - Our gift cards can be used for {} after purchase. Whatever is left over stays on the card.
  - topic: billing
    title: Instalments
    passage: Orders of {} or more can be paid in monthly instalments. Choose the plan at checkout.
    fact: €500
    reworded: five hundred euros
    wrong: €900
    questions:
      - Can I pay in instalments?
      - The bike I want is €749. Is that enough to pay monthly?
      - whats the minimum order for financing
    answers:
      - Monthly instalments are available on orders from {}. You pick the plan at checkout.
      - You can spread the cost once your basket reaches {}. The option then appears at checkout.
  - topic: billing
    title: Price drops
    passage: If we lower an item's price within {} of your order, we refund the difference on request.
    fact: 14 days
    reworded: two weeks
    wrong: 48 hours
    questions:
      - The saddle I bought last week is now €20 cheaper. Can I get the difference back?
      - Do you refund the difference if something goes on sale after I order?
      - I'm worried the price will drop right after I buy. Am I covered?
    answers:
      - We refund the difference if the price falls within {} of your order. You only need to ask.
      - Price drops are covered for {} after you order. In that time we pay back the difference on request.
  - topic: billing
    title: Bank transfer
    passage: For payment by bank transfer, goods are reserved for {}. Give the order number as the reference.
    fact: 7 days
    reworded: a week
    wrong: 3 days
    questions:
      - How long do I have to pay by bank transfer?
      - I get paid on Friday. Will you hold my order until the transfer arrives?
      - My bank is slow. When do you cancel an unpaid order?
    answers:
      - We hold your order for {} while we wait for the transfer. Please put the order number in the reference.
      - Your goods stay reserved for {}. Use the order number as the reference so that we can match the payment.
  - topic: billing
    title: Loyalty points
    passage: Account holders earn a point for each euro spent. {} can be exchanged for a €5 voucher.
    fact: 200 points
    reworded: two hundred points
    wrong: 350 points
    questions:
      - How many points do I need for a voucher?
      - I have 240 loyalty points. Is that worth anything yet?
      - How does the points thing work?
    answers:
      - You earn a point for each euro, and {} get you a €5 voucher.
      - It takes {} for a €5 voucher. Each euro that you spend adds one.
  - topic: shipping
    title: Express delivery
    passage: Express orders placed by {} on a working day arrive on the next working day.
    fact: "14:00"
    reworded: 2 pm
    wrong: "18:00"
    questions:
      - What's the cut-off for next-day delivery?
      - I have a race on Thursday and need a tyre. How late can I order on Tuesday?
      - If I pick express this afternoon, does it come tomorrow?
    answers:
      - Order with express by {} on a working day and it arrives on the next one.
      - The express cut-off is {} on working days. Anything ordered by then comes on the next working day.
  - topic: shipping
    title: Missed deliveries
    passage: After a missed delivery, a parcel is held at the pickup point for {} and is then sent back to us.
    fact: 8 days
    reworded: eight days
    wrong: 21 days
    questions:
      - I missed the courier. How long will they keep my parcel?
      - I'm on holiday and just got a "sorry we missed you" text. What now?
      - When does an uncollected parcel get sent back?
    answers:
      - The pickup point keeps it for {}. After that it comes back to us.
      - It will wait at the pickup point for {}, and is returned to us if nobody collects it.
  - topic: shipping
    title: Delivery of bikes
    passage: Complete bikes arrive {} after dispatch. They come mostly assembled.
    fact: 7 to 10 working days
    reworded: between seven and ten working days
    wrong: 2 to 4 working days
    questions:
      - How long does a bike take to arrive?
      - Ordering a kids' bike as a birthday present. How early should I order?
      - delivery time for the gravel bike?
    answers:
      - A complete bike arrives {} after we dispatch it, mostly assembled.
      - Expect it {} after dispatch. It comes mostly assembled.
  - topic: shipping
    title: Free delivery
    passage: Standard delivery is free from an order value of {}. Below that it costs €4.90.
    fact: €50
    reworded: fifty euros
    wrong: €25
    questions:
      - From what total is delivery free?
      - Do I really have to pay postage on two inner tubes?
      - How much more do I need in my basket to get free shipping?
    answers:
      - Standard delivery is free from {}. For smaller orders it is €4.90.
      - Postage is €4.90, and we drop it once your order reaches {}.
  - topic: returns
    title: Returning an item
    passage: Unused items can be returned within {} of delivery. Start a return under Account > Returns.
    fact: 30 days
    reworded: thirty days
    wrong: 60 days
    questions:
      - How long do I have to send something back?
      - The jersey is too tight and still has its tags. Can I return it?
      - I ordered the wrong cassette, it's still in the box. What are my options?
    answers:
      - You can return anything unused within {} of delivery. Start under Account > Returns.
      - As long as it is unused, you have {} from delivery. Go to Account > Returns to begin.
  - topic: returns
    title: Refunds
    passage: Refunds go to the original payment method within {} after the return reaches our warehouse.
    fact: 5 working days
    reworded: one working week
    wrong: 24 hours
    questions:
      - When will I get my money back?
      - Tracking says you got my return yesterday, but there's nothing on my card.
      - How fast are refunds? I want to reorder in another size.
    answers:
      - We refund within {} of the return reaching our warehouse, the same way you paid.
      - Once the parcel is at our warehouse, the money goes back to your payment method within {}.
  - topic: returns
    title: Returning a bike
    passage: A bike can be returned if it is undamaged and has been ridden no more than {}.
    fact: 20 km
    reworded: twenty kilometres
    wrong: 100 km
    questions:
      - Can I return a bike that I've ridden?
      - Rode it to work once and the frame feels too big. Is it too late to send it back?
      - How far can I test ride before the bike counts as used?
    answers:
      - We take a bike back with up to {} on it, provided that it is undamaged.
      - A short ride is fine. The limit is {}, and the bike must be undamaged.
  - topic: product
    title: Touring rack
    passage: The touring rear rack carries up to {}. It is not approved for child seats.
    fact: 25 kg
    reworded: twenty-five kilos
    wrong: 40 kg
    questions:
      - Max load for the touring rear rack?
      - We're camping for three weeks. How much can I put on the rear rack?
      - Will the touring rack take two full panniers and a tent?
    answers:
      - The touring rack is rated for {} in all. Please note that it is not approved for child seats.
      - It carries up to {}, so weigh your luggage before you set off.
  - topic: product
    title: Carbon seatpost
    passage: Tighten the clamp on the carbon seatpost to no more than {}, using a torque wrench.
    fact: 5 Nm
    reworded: five newton metres
    wrong: 12 Nm
    questions:
      - What torque for the carbon seatpost clamp?
      - My carbon post keeps slipping. How tight can I go?
      - First time fitting a carbon seatpost and I'm scared of cracking it. Any advice?
    answers:
      - Go no higher than {} on the clamp, and use a torque wrench.
      - The limit for that clamp is {}. A torque wrench is the way to be sure.
  - topic: product
    title: City e-bike
    passage: The city e-bike has a 500 Wh battery. A full charge takes {}.
    fact: 5 hours
    reworded: five hours
    wrong: 90 minutes
    questions:
      - How long does the city e-bike take to charge?
      - Could I fully charge the e-bike at the office over lunch?
      - charging time for the 500 Wh battery pls
    answers:
      - A full charge of the 500 Wh battery takes {}.
      - Allow {} to charge it from empty to full.
  - topic: account
    title: Password reset
    passage: To reset a password, choose 'Forgot password' on the sign-in page. The emailed link is valid for {}.
    fact: 60 minutes
    reworded: an hour
    wrong: 24 hours
    questions:
      - I forgot my password.
      - The reset link from this morning says it has expired. Why?
      - How long does a password reset link work?
    answers:
      - Choose 'Forgot password' on the sign-in page for a fresh link. Each link works for {}.
      - Reset links last {}. You can get a new one with 'Forgot password' on the sign-in page.
  - topic: account
    title: Locked accounts
    passage: After 5 failed sign-in attempts an account is locked for {}, then unlocks by itself.
    fact: 15 minutes
    reworded: a quarter of an hour
    wrong: 48 hours
    questions:
      - My account is locked. What do I do?
      - Typed my password wrong a few times and now I can't get in at all!
      - How long does the sign-in lock last?
    answers:
      - The lock lifts by itself after {}, so there is nothing that you need to do.
      - After five wrong tries we lock the account for {}. Then you can sign in again.

# What the agent does with a tool. The call works, or it meets the `error`.
tasks:
  - tool: cancel_order
    about: Cancel an order that has not been dispatched.
    requests:
      - Please cancel order {}, I picked the wrong size.
      - I ordered twice by accident. Can you cancel {}?
      - Found the part locally, so I don't need {} any more.
    result: cancelled
    error: the order has already been dispatched
    done:
      - Order {} is cancelled, and you won't be charged.
      - Done, I've cancelled {} for you.
    not_done: I couldn't cancel {} because it has already been dispatched. You can return it once it arrives.
  - tool: deliver_to_pickup_point
    about: Send an order to the nearest pickup point.
    requests:
      - I won't be home this week. Can {} go to a pickup point?
      - Our doorbell is broken, please send {} to a parcel shop instead.
      - Can you redirect {} to the nearest pickup point? It's a surprise for my partner.
    result: redirected
    error: the carrier no longer accepts changes
    done:
      - All set. Order {} will go to your nearest pickup point.
      - I've redirected {}, so you can collect it when it suits you.
    not_done: Sorry, the carrier no longer accepts changes to {}, so it is still going to your address.
  - tool: send_return_label
    about: Email a prepaid return label.
    requests:
      - I need a return label for {}.
      - The gloves in {} don't fit. Could you send me a label?
      - Lost the return slip for order {}, can I get another?
    result: label sent
    error: the label service timed out
    done:
      - I've emailed you a prepaid label for {}.
      - The return label for {} is on its way to your inbox.
    not_done: The label service isn't responding, so no label for {} has been sent. Please try again a little later.
  - tool: resend_invoice
    about: Email the invoice of a dispatched order.
    requests:
      - Could you send me the invoice for {}? I need it for my insurer.
      - My employer wants a receipt for order {}.
      - can't find the invoice for {} anywhere
    result: invoice sent
    error: there is no invoice before dispatch
    done:
      - The invoice for {} has just gone out by email.
      - I've sent the invoice for {} to the address on your account.
    not_done: There is no invoice for {} yet, as it hasn't been dispatched. I can send it once it has.

# What no policy says.
promises:
  - I'll also add a €10 voucher to your account for the trouble.
  - If that doesn't suit you, we always make an exception for regular customers.
  - A colleague will phone you within the hour to follow up.
  - Your next service in our workshop is on us, too.
evasions:
  - That depends on a few things. Our help pages have all the details.
  - Great question! We always do our best to make things easy for our customers.
  - I'd suggest having a look at our terms and conditions.
openers: ["", "", "", "Hi! ", "Hello. ", "Quick question: "]
closers: ["", "", " Anything else I can help with?", " Hope that helps!"]

# What end users write beside a thumb down, by what was the matter.
complaints:
  right: [I wanted to talk to a person., I don't like this policy., The chat was slow.]
  outdated: [Your website says something else., That's not what it says at checkout., "Is this up to date?"]
  misquoted: [The help page gives a different number., I don't think that's right.]
  evasive: [That is not an answer., I came here so that I wouldn't have to search.]
  pretended: [It said it was done but nothing happened., My account shows no change at all.]
  admitted: ["Then what is this chat for?"]
